# The scale of the YOLOv11-CARAFE-SE paper. A severity on a limit takes the lower grade.
format_version: 1
name: strawberry_angular_leaf_spot
crop: strawberry
disease: angular leaf spot
# The paper sorts out healthy leaves before it measures; this does the same for any model.
ignore_below_percent: 0.1
grades:
  - {name: healthy, up_to_percent: 0, advice: Nothing to do.}
  - {name: level 1, up_to_percent: 10, advice: Check the undersides nearby and keep the foliage dry.}
  - {name: level 2, up_to_percent: 35, advice: "Treat, and do not work among wet plants."}
  - {name: level 3, up_to_percent: 55, advice: "Treat, and take off the worst leaves."}
  - {name: level 4, advice: Take the leaf off and out of the field.}
hsv:
  diseased: {hue: [1, 37], saturation: [30, 210], value: [100, 244]}
  healthy: {hue: [38, 64], saturation: [100, 255], value: [57, 200]}
