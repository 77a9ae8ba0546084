# The recipe of the shipped `default`. docs/model.md describes it; training/config.py defines the keys.
format_version: 1
sets: [coffee, field-lesions, strawberry-leaves, strawberry-fruit, strawberry-lab, bean, soil-wheat, canopy,
  shrub-leaves, plantdoc, coffee-field]

initial_model: "d1449ef1fdd5"

teacher:
  training: {step_count: 2400, learning_rate: 0.001, max_gradient_norm: 3, ema_decay: 0.99, validation_count: 3}
  batch: {size: 24, side: 384}
  scenes:
    scene_weights: {photo: 76, mosaic: 4, bed: 8, single_leaf: 8, succulents: 4}
    soil_splash_probability: 0
    sources:
      - {pattern: "coffee/*", weight: 13, cutout_weight: 2, lesion_donor: true}
      - {pattern: "field-lesions/*", weight: 22, lesion_donor: true}
      - {pattern: "strawberry-leaves/leaf*", weight: 8, cutout_weight: 2}
      - {pattern: "strawberry-leaves/powdery*", weight: 10, cutout_weight: 1}
      - {pattern: "strawberry-leaves/angular*", weight: 3}
      - {pattern: "strawberry-fruit/*", weight: 3, cutout_weight: 1}
      - {pattern: "strawberry-lab/*", weight: 3, cutout_weight: 2, symptom_probability: 0.3}
      - {pattern: "bean/healthy/*", weight: 5, symptom_probability: 0.3}
      - {pattern: "bean/[ab]*", weight: 3}
      - {pattern: "soil-wheat/*", weight: 2, background: true}
      - {pattern: "canopy/*", weight: 6, background: true}
      - {pattern: "shrub-leaves/*", weight: 8, cutout_weight: 2}
      - {pattern: "plantdoc/healthy/*", weight: 7, symptom_probability: 0.3}
      - {pattern: "coffee-field/healthy/*", weight: 3, symptom_probability: 0.4}

student:
  training: {step_count: 16000, learning_rate: 0.003, weight_decay: 0.04, max_gradient_norm: 3, ema_decay: 0.997}
  batch: {size: 96, side: 320, new_scenes: 20, buffer_steps: 256}
  scenes:
    scene_weights: {photo: 57, mosaic: 12, bed: 15, single_leaf: 7, succulents: 8, background: 1}
    sources:
      - {pattern: "coffee/*", weight: 14, cutout_weight: 2, symptom_probability: 0.05, lesion_donor: true}
      - {pattern: "field-lesions/*", weight: 15, cutout_weight: 1, lesion_donor: true}
      - {pattern: "strawberry-leaves/leaf*", weight: 6, cutout_weight: 3}
      - {pattern: "strawberry-leaves/powdery*", weight: 7, cutout_weight: 3}
      - {pattern: "strawberry-leaves/angular*", weight: 4}
      - {pattern: "strawberry-fruit/*", weight: 2.5, cutout_weight: 1, symptom_probability: 0.1}
      - {pattern: "strawberry-lab/healthy/*", weight: 1.5, cutout_weight: 4, symptom_probability: 0.4}
      - {pattern: "strawberry-lab/leaf_scorch/*", weight: 1, cutout_weight: 1.5}
      - {pattern: "bean/healthy/*", weight: 5, cutout_weight: 1.5, symptom_probability: 0.3}
      - {pattern: "bean/[ab]*", weight: 4, cutout_weight: 1}
      - {pattern: "soil-wheat/*", weight: 2, background: true}
      - {pattern: "canopy/*", weight: 7, symptom_probability: 0.15, background: true}
      - {pattern: "shrub-leaves/*", weight: 5, cutout_weight: 1, symptom_probability: 0.1}
      - {pattern: "plantdoc/healthy/*", weight: 7, cutout_weight: 3, symptom_probability: 0.3}
      - {pattern: "plantdoc/diseased/*", weight: 14, cutout_weight: 1}
      - {pattern: "coffee-field/healthy/*", weight: 2.5, cutout_weight: 0.5, symptom_probability: 0.2}
      - {pattern: "coffee-field/rust/*", weight: 3.5, cutout_weight: 0.5}

refinement:
  training: {seed: 1, step_count: 2800, learning_rate: 0.00025, weight_decay: 0.01, max_gradient_norm: 3,
    validation_count: 2, freeze_batch_norm: true}
  batch: {size: 8, side: 320}
  miss_weight: 0.5
  scenes:
    scene_weights: {photo: 48, mosaic: 12, bed: 13, distant_bed: 8, single_leaf: 6, succulents: 1, succulent_macro: 12}
    sources:
      - {pattern: "coffee/*", weight: 14, cutout_weight: 2, symptom_probability: 0.05, lesion_donor: true}
      - {pattern: "field-lesions/*", weight: 18, cutout_weight: 1, lesion_donor: true}
      - {pattern: "strawberry-leaves/leaf*", weight: 6, cutout_weight: 3}
      - {pattern: "strawberry-leaves/powdery*", weight: 7, cutout_weight: 5}
      - {pattern: "strawberry-leaves/angular*", weight: 4}
      - {pattern: "strawberry-fruit/*", weight: 2.5, cutout_weight: 1, symptom_probability: 0.1}
      - {pattern: "strawberry-lab/healthy/*", weight: 1.5, cutout_weight: 4, symptom_probability: 0.4}
      - {pattern: "strawberry-lab/leaf_scorch/*", weight: 1, cutout_weight: 1.5}
      - {pattern: "bean/healthy/*", weight: 5, cutout_weight: 1.5, symptom_probability: 0.3}
      - {pattern: "bean/[ab]*", weight: 7, cutout_weight: 1}
      - {pattern: "soil-wheat/*", weight: 2, background: true}
      - {pattern: "canopy/*", weight: 7, symptom_probability: 0.15, background: true}
      - {pattern: "shrub-leaves/*", weight: 7, cutout_weight: 1, symptom_probability: 0.1}
      - {pattern: "plantdoc/healthy/*", weight: 7, cutout_weight: 3, symptom_probability: 0.3}
      - {pattern: "plantdoc/diseased/*", weight: 14, cutout_weight: 1}
      - {pattern: "coffee-field/healthy/*", weight: 2.5, cutout_weight: 0.5, symptom_probability: 0.2}
      - {pattern: "coffee-field/rust/*", weight: 5, cutout_weight: 0.5}
