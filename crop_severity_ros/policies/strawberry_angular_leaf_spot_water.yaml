# An example for angular leaf spot, which is bacterial: a fungicide will not act on it.
# The rates are made up, for plain water: take real ones from your product's label.
format_version: 1
profile: strawberry_angular_leaf_spot
profile_hash: "9e728143dafb"
product:
  name: water
  min_rate_l_ha: 111
  max_rate_l_ha: 222
margin_m: 0.1               # splashes carry the bacteria to the leaves around
grades:
  healthy: {action: nothing}
  level 1: {action: spray, rate_l_ha: 111}
  level 2: {action: spray, rate_l_ha: 177.6}
  level 3: {action: spray, rate_l_ha: 222}
  level 4: {action: remove, note: Take the leaf off and out of the field.}
