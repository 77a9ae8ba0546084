# Any leaf disease. The limits are those of aloe_anthracnose.
format_version: 1
name: general
crop: any
disease: any that marks the leaves
grades:
  - {name: healthy, below_percent: 0.1, advice: Nothing to do.}
  - {name: trace, below_percent: 1, advice: Look again in a few days.}
  - {name: light, below_percent: 5, advice: Identify the disease and decide on treatment.}
  - {name: moderate, below_percent: 15, advice: Identify the disease and act soon.}
  - {name: heavy, advice: Identify the disease and act now; check the plants around.}
