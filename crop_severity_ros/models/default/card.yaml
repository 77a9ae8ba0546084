format_version: 1
name: default
pipeline: default
architecture: null
classes:
- leaf
- lesion
input_pixels: 110592
leaf_length_pixels:
- 60
- 400
training: 16000 steps of 96 scenes, then 2800 steps of 8 scenes, from the model trial-1 (d1449ef1fdd5); run-bf6161aa0c25.
  Pixels that a set leaves unknown are model-labelled, by a teacher fine-tuned from facebook/dinov2-base (Apache-2.0).
training_data:
  coffee: BRACOL, by Esgario, Krohling and Ventura; CC BY 4.0
  field-lesions: Fakhre Alam, on PlantDoc photos by Singh et al.; CC0, as reported second-hand
  strawberry-leaves: Afzaal, Bhattarai, Pandeya and Lee, 2021; CC BY 4.0, as reported second-hand
  strawberry-fruit: Afzaal, Bhattarai, Pandeya and Lee, 2021; CC BY 4.0, as reported second-hand
  strawberry-lab: PlantVillage, by Hughes and Salathé; treated as CC BY-SA
  bean: iBean, by the Makerere AI Lab; MIT
  soil-wheat: EWS, by Zenkl et al., ETH Zürich; CC BY-SA 4.0
  canopy: VegAnn, by Arvalis and partners; CC BY 4.0
  shrub-leaves: Roboflow user sumtateh; CC BY 4.0
  plantdoc: PlantDoc, by Singh et al.; CC BY 4.0
  coffee-field: RoCoLe (Data in Brief, 2019); CC BY 4.0, as reported second-hand
figures: {}
figures_method: ''
