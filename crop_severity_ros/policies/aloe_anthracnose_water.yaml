# The aloe paper's advice as a policy: watch, excise, treat, remove.
# The rates are made up, for plain water: take real ones from your product's label.
format_version: 1
profile: aloe_anthracnose
profile_hash: "b3270fb6541c"
product:
  name: water
  min_rate_l_ha: 111
  max_rate_l_ha: 222
margin_m: 0.1
grades:
  healthy: {action: nothing}
  mild: {action: scout, note: Watch this plant.}
  moderate: {action: scout, note: Cut the lesions out.}  # work for a knife, not for the boom
  severe: {action: spray, rate_l_ha: 222}
  necrosis: {action: remove, note: Take the plant out of the field.}
