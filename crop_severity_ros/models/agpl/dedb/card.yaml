format_version: 1
name: dedb
pipeline: dedb
architecture:
  attention: de
  backbone_attention: de
  upsampling: nearest
  deformable: true
  bifpn: true
  light_head: true
classes:
- leaf
- lesion
input_pixels: 102400
training: 'Variant dedb: 900 steps of 8 pictures with adamw, from random weights. Made with Ultralytics, so under the
  AGPL-3.0. For comparing methods: it takes soil for lesion, so do not spray by it.'
training_data:
  coffee: BRACOL, by Esgario, Krohling and Ventura; CC BY 4.0
figures:
  coffee.ccc: 0.825
  coffee.error_points: 0.9427
  coffee.same_grade: 0.86
  coffee.lesion_iou: 0.6837
  coffee.leaf_iou: 0.9716
  coffee.one_leaf: 1.0
  field-lesions.lesion_iou: 0.0811
  strawberry-lab.healthy_under_1pct: 0.95
  strawberry-lab.auc: 1.0
  bean.healthy_under_1pct: 0.025
  bean.auc: 0.533
  aloe.healthy_under_1pct: 0.85
  aloe.auc: 0.7893
  strawberry-leaves.leaflets_found: 0.0197
  strawberry-leaves.angular_seen: 0.6508
  strawberry-fruit.called_lesion: 0.3219
  soil-wheat.called_lesion: 0.0736
  soil-wheat.called_leaf: 0.1845
figures_method: The masks of crop-severity grade, in int8, against the labels of each set's val photos; see docs/papers.md.
