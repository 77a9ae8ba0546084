# The scale of the YOLOv11-seg-DEDB paper. A severity on a limit takes the higher grade.
format_version: 1
name: aloe_anthracnose
crop: aloe
disease: anthracnose
grades:
  - {name: healthy, below_percent: 0.1, advice: Nothing to do.}
  - {name: mild, below_percent: 1, advice: Watch the plant.}
  - {name: moderate, below_percent: 5, advice: Cut the lesions out before they spread.}
  - {name: severe, below_percent: 15, advice: "Treat now, or yield will suffer."}
  - {name: necrosis, advice: Remove the plant.}
