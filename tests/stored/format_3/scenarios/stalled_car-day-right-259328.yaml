# fixed failed 1 of 1 such drives, most often: too close to a prop.
scenario: stalled_car
weather: [day]
lane: [right]
lead_m: [27.86, 28.87]
triangle_m: [33.75, 34.56]
offset_m: [1.8, 1.9]
paint: [0, 0.07]
bend_per_km: [5.26, 7.27]
