# An example policy for the general profile. The rates are made up, for plain water:
# take real ones from your product's label.
format_version: 1
profile: general            # a built-in profile, or a path from this file's folder
profile_hash: "c3ce98ec4f40"  # ties the rates to the profile's limits; a wrong one is refused with the right one
product:
  name: water
  authorisation: ""         # the label's authorisation number, for the record
  min_rate_l_ha: 111        # the label's range, in litres of tank liquid per hectare
  max_rate_l_ha: 222
margin_m: 0.05              # sprayed around each leaf that is due
grades:                     # every grade of the profile: nothing, scout, spray or remove
  healthy: {action: nothing}
  trace: {action: scout, note: Look again in a few days.}
  light: {action: spray, rate_l_ha: 133.2}
  moderate: {action: spray, rate_l_ha: 177.6}
  heavy: {action: spray, rate_l_ha: 222}
