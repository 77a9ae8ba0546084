format_version: 1
name: carafe-se
pipeline: carafe-se
architecture:
  attention: se
  backbone_attention: null
  upsampling: carafe
  deformable: false
  bifpn: false
  light_head: false
classes:
- leaf
- diseased-leaf
input_pixels: 65536
training: 'Variant carafe-se: 3200 steps of 8 pictures with adamw, from random weights. Made with Ultralytics, so under
  the AGPL-3.0. For comparing methods: it takes soil for lesion, so do not spray by it.'
training_data:
  strawberry-leaves: Afzaal, Bhattarai, Pandeya and Lee, 2021; CC BY 4.0, as reported second-hand
  strawberry-lab: PlantVillage, by Hughes and Salathé; treated as CC BY-SA
figures:
  coffee.ccc: 0.0889
  coffee.error_points: 23.3989
  coffee.same_grade: 0.16
  coffee.lesion_iou: 0.0553
  coffee.leaf_iou: 0.79
  coffee.one_leaf: 0.92
  field-lesions.lesion_iou: 0.3039
  strawberry-lab.healthy_under_1pct: 1.0
  strawberry-lab.auc: 0.9583
  bean.healthy_under_1pct: 0.225
  bean.auc: 0.8106
  aloe.healthy_under_1pct: 0.6
  aloe.auc: 0.7047
  strawberry-leaves.leaflets_found: 0.75
  strawberry-leaves.angular_seen: 0.873
  strawberry-fruit.called_lesion: 0.2069
  soil-wheat.called_lesion: 0.3798
  soil-wheat.called_leaf: 0.6609
figures_method: The masks of crop-severity grade, in int8, against the labels of each set's val photos; see docs/papers.md.
