"""Cement that cures around a steel stem in a femur: how hot does the bone get, and is it harmed?"""

import numpy as np

import voxphys

radius = 0.25 * np.hypot(*(np.mgrid[:160, :160] - 79.5))  # mm
section = np.array([1, 2, 3, 4], "uint8")[np.digitize(radius, [5, 10, 15])]
result = voxphys.heat(
    section[None],  # One slice between insulated faces stands for a long shaft
    voxel_size=0.25,
    material=[
        "label=1 name=stem conductivity=14 density=7900 specific_heat=500 initial=23",
        "label=2 name=cement conductivity=0.2 density=1190 specific_heat=1450 initial=23",
        "label=3 name=bone conductivity=0.32 density=1908 specific_heat=1313",
        "label=4 name=muscle conductivity=0.49 density=1090 specific_heat=3421 perfusion=7e-4",
    ],
    blood_temperature=37,
    blood_density=1060,
    blood_specific_heat=3617,
    initial=37,
    boundary="face=x face=y temperature=37",
    source="label=2 per_mass=240:0;360:1300;420:0",  # W/kg against s: 117 kJ/kg in all
    duration=900,
    lesion_dose=16,
    probe=[30, 20, 0],
    fields=["peak-temperature", "dose"],
)
print(f"The bone's inner wall reaches {result.probes[0]['peak_temperature']:.1f} C")
harmed = (result.fields["dose"][0] >= 16) & (section == 3)
print(f"Harmed to a depth of {radius[harmed].max(initial=10) - 10:.1f} mm")
