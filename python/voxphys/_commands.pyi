# Written by ./run stubs.
import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import NDArray

from voxphys._call import Progress
from voxphys._result import Result

class _Array(Protocol):
    def __array__(self) -> NDArray[Any]: ...

class _Image(Protocol):
    def GetSpacing(self) -> Any: ...

Path: TypeAlias = str | os.PathLike[str]
Scan: TypeAlias = Path | _Array | _Image
Numbers: TypeAlias = float | Sequence[float] | _Array

__all__ = [
    "BenchResult",
    "BoneResult",
    "ConvertResult",
    "DecodeResult",
    "DevicesResult",
    "EncodeResult",
    "ExportResult",
    "FlowResult",
    "HeatResult",
    "HomogenizeResult",
    "InfoResult",
    "InpaintResult",
    "LoadHistoryResult",
    "ModelResult",
    "ParosolResult",
    "PermeabilityResult",
    "PhantomResult",
    "PlasticityResult",
    "PotentialResult",
    "bench",
    "bone",
    "convert",
    "decode",
    "devices",
    "encode",
    "export",
    "flow",
    "heat",
    "homogenize",
    "info",
    "inpaint",
    "load_history",
    "model",
    "parosol",
    "permeability",
    "phantom",
    "plasticity",
    "potential",
]

class BoneResult(Result):
    angle_deg: float
    apparent_modulus_MPa: float | None
    axis: str
    bone_volume_fraction: float
    device: str
    dropped_pieces: int
    dropped_voxels: int
    elements: int
    estimated_error: float
    failure_factor: float
    failure_load_N: float | None
    failure_moment_N_mm: float
    files: list[str]
    force_N: float | None
    history: list[float]
    iterations: int
    labels: list[dict[str, Any]]
    loads: list[dict[str, Any]]
    material: dict[str, Any]
    moment_N_mm: float
    notes: list[str]
    pieces: int
    precision: str
    ranks: int
    rotational_stiffness_N_mm_per_rad: float
    size_mm: list[float]
    stage_seconds: dict[str, Any]
    stiffness_N_per_mm: float | None
    strain: float
    strain_energy_N_mm: float
    supports: list[dict[str, Any]]
    test: str
    threads: int
    threshold: float
    voxel_size_mm: list[float]

def bone(
    scan: Scan,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    modulus: float | None = None,
    modulus_image: bool = False,
    poisson: float = 0.3,
    materials: Path | None = None,
    preset: Literal["xtremect1", "xtremect2", "spine", "hip"] | None = None,
    density_law: Numbers | None = None,
    ash: Numbers | None = None,
    modulus_floor: float | None = None,
    density_unit: Literal["mg/cm3", "g/cm3"] | None = None,
    calibration: Numbers | None = None,
    homminga: Numbers | None = None,
    regions: Scan | None = None,
    exclude_labels: Numbers | None = None,
    test: Literal[
        "axial",
        "uniaxial",
        "confined",
        "shear",
        "symmetric-shear",
        "bending",
        "torsion",
        "free-top",
        "sideways-fall",
        "custom",
    ] = "axial",
    axis: Literal["x", "y", "z"] = "z",
    strain: float = 0.01,
    angle: float = 1.0,
    force: float | None = None,
    moment: float | None = None,
    direction: float | None = None,
    uneven_ends: float | None = None,
    support: str | Sequence[str] | None = None,
    load: str | Sequence[str] | None = None,
    keep: Literal["spanning", "largest"] = "spanning",
    load_direction: Numbers | None = None,
    end_caps: bool = False,
    cap_thickness: float = 10.0,
    cap_depth: float = 6.0,
    cap_modulus: float = 2500.0,
    cap_labels: Numbers | None = None,
    critical_strain: float = 0.007,
    critical_volume: float = 0.02,
    fields: str | Sequence[str] = ("sed",),
    field_format: Literal["nii.gz", "nii", "mha", "nrrd", "tif", "vtu"] = "nii.gz",
    tolerance: float = 1e-06,
    max_iterations: int | None = None,
    preconditioner: Literal["multigrid", "jacobi"] = "multigrid",
    precision: Literal["mixed", "double"] = "mixed",
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> BoneResult:
    """Find a bone's stiffness, strength and strain from its scan."""

class PlasticityResult(Result):
    angle_deg: float
    axis: str
    curve: list[dict[str, Any]]
    device: str
    displacement_mm: float
    dropped_voxels: int
    elements: int
    files: list[str]
    final_slope_ratio: float
    iterations: int
    law: str
    material: dict[str, Any]
    max_plastic_strain: float
    notes: list[str]
    precision: str
    ranks: int
    resumed_steps: int
    rotational_stiffness_N_mm_per_rad: float
    stage_seconds: dict[str, Any]
    steps: int
    stiffness_N_per_mm: float
    strain: float
    test: str
    threads: int
    ultimate_load_N: float
    ultimate_moment_N_mm: float
    voxel_size_mm: list[float]
    yield_angle_deg: float
    yield_displacement_mm: float | None
    yield_load_N: float | None
    yield_moment_N_mm: float
    yielded_fraction: float

def plasticity(
    scan: Scan,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    modulus: float | None = None,
    modulus_image: bool = False,
    poisson: float = 0.3,
    materials: Path | None = None,
    preset: Literal["xtremect1", "xtremect2", "spine", "hip"] | None = None,
    density_law: Numbers | None = None,
    ash: Numbers | None = None,
    modulus_floor: float | None = None,
    density_unit: Literal["mg/cm3", "g/cm3"] | None = None,
    calibration: Numbers | None = None,
    homminga: Numbers | None = None,
    regions: Scan | None = None,
    exclude_labels: Numbers | None = None,
    yield_stress: float | None = None,
    yield_strain: float | None = None,
    yield_power: Numbers | None = None,
    tension_ratio: float = 1.0,
    hardening: float = 0.0,
    test: Literal[
        "axial",
        "uniaxial",
        "confined",
        "shear",
        "symmetric-shear",
        "bending",
        "torsion",
        "free-top",
        "sideways-fall",
        "custom",
    ] = "axial",
    axis: Literal["x", "y", "z"] = "z",
    strain: float = 0.01,
    angle: float = 1.0,
    force: float | None = None,
    moment: float | None = None,
    direction: float | None = None,
    uneven_ends: float | None = None,
    support: str | Sequence[str] | None = None,
    load: str | Sequence[str] | None = None,
    keep: Literal["spanning", "largest"] = "spanning",
    load_direction: Numbers | None = None,
    end_caps: bool = False,
    cap_thickness: float = 10.0,
    cap_depth: float = 6.0,
    cap_modulus: float = 2500.0,
    cap_labels: Numbers | None = None,
    steps: int | None = None,
    yield_offset: float = 0.002,
    checkpoint_seconds: float = 30.0,
    fields: str | Sequence[str] = ("plastic-strain",),
    field_format: Literal["nii.gz", "nii", "mha", "nrrd", "tif", "vtu"] = "nii.gz",
    tolerance: float = 0.0001,
    max_iterations: int | None = None,
    preconditioner: Literal["multigrid", "jacobi"] = "multigrid",
    precision: Literal["mixed", "double"] = "mixed",
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> PlasticityResult:
    """Load a bone past yield, for its load curve and ultimate load."""

class HomogenizeResult(Result):
    bone_volume_fraction: float
    conditions: str
    device: str
    dropped_voxels: int
    elements: int
    estimated_error: float
    files: list[str]
    iterations: int
    material: dict[str, Any]
    notes: list[str]
    orthotropic_axes: list[list[float]]
    orthotropic_matrix_MPa: list[list[float]]
    orthotropic_misfit: float
    poisson_ratios: list[float]
    ranks: int
    shear_moduli_MPa: list[float]
    stage_seconds: dict[str, Any]
    stiffness_matrix_MPa: list[list[float]]
    threads: int
    voxel_size_mm: list[float]
    youngs_moduli_MPa: list[float]

def homogenize(
    scan: Scan,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    modulus: float | None = None,
    modulus_image: bool = False,
    poisson: float = 0.3,
    materials: Path | None = None,
    preset: Literal["xtremect1", "xtremect2", "spine", "hip"] | None = None,
    density_law: Numbers | None = None,
    ash: Numbers | None = None,
    modulus_floor: float | None = None,
    density_unit: Literal["mg/cm3", "g/cm3"] | None = None,
    calibration: Numbers | None = None,
    homminga: Numbers | None = None,
    regions: Scan | None = None,
    exclude_labels: Numbers | None = None,
    periodic: bool = False,
    keep: Literal["spanning", "largest"] = "spanning",
    tolerance: float = 0.001,
    max_iterations: int | None = None,
    preconditioner: Literal["multigrid", "jacobi"] = "multigrid",
    precision: Literal["mixed", "double"] = "mixed",
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> HomogenizeResult:
    """Find the 6 x 6 stiffness matrix of a box of bone."""

class LoadHistoryResult(Result):
    axial_N: float
    bending_x_N_mm: float
    bending_y_N_mm: float
    device: str
    dropped_voxels: int
    elements: int
    files: list[str]
    material: dict[str, Any]
    mean_sed_MPa: float
    notes: list[str]
    ranks: int
    sd_sed_MPa: float
    shear_x_N: float
    shear_y_N: float
    stage_seconds: dict[str, Any]
    threads: int
    torsion_N_mm: float

def load_history(
    scan: Scan,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    modulus: float | None = None,
    modulus_image: bool = False,
    poisson: float = 0.3,
    materials: Path | None = None,
    preset: Literal["xtremect1", "xtremect2", "spine", "hip"] | None = None,
    density_law: Numbers | None = None,
    ash: Numbers | None = None,
    modulus_floor: float | None = None,
    density_unit: Literal["mg/cm3", "g/cm3"] | None = None,
    calibration: Numbers | None = None,
    homminga: Numbers | None = None,
    regions: Scan | None = None,
    exclude_labels: Numbers | None = None,
    cases: str | Sequence[str] = ("axial", "shear-x", "shear-y"),
    axis: Literal["x", "y", "z"] = "z",
    target_sed: float = 0.02,
    keep: Literal["spanning", "largest"] = "spanning",
    field_format: Literal["nii.gz", "nii", "mha", "nrrd", "tif", "vtu"] = "nii.gz",
    tolerance: float = 1e-06,
    max_iterations: int | None = None,
    preconditioner: Literal["multigrid", "jacobi"] = "multigrid",
    precision: Literal["mixed", "double"] = "mixed",
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> LoadHistoryResult:
    """Estimate the everyday loads that a bone has adapted to."""

class ParosolResult(Result):
    absolute_residual_N: float
    device: str
    dialect: str
    dropped_voxels: int
    elements: int
    estimated_error: float
    files: list[str]
    force_N: float
    iterations: int
    modulus_range_MPa: list[float]
    notes: list[str]
    ranks: int
    relative_residual: float
    stage_seconds: dict[str, Any]
    stiffness_N_per_mm: float
    strain_energy_N_mm: float
    threads: int

def parosol(
    file: Path,
    *,
    tol: float = 1e-06,
    dialect: Literal["auto", "tu-wien", "parosol-py"] = "auto",
    SED: bool = False,
    EFF: bool = False,
    VonMises: bool = False,
    e_dev: bool = False,
    e_vol: bool = False,
    strain: bool = False,
    stress: bool = False,
    DP_s: bool = False,
    DP_e: bool = False,
    level: int = 6,
    startvector: bool = False,
    extrapolation: bool = False,
    voxel_size: Numbers | None = None,
    max_iterations: int | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> ParosolResult:
    """Solve a ParOSol file, and write ParOSol's output into it."""

class FlowResult(Result):
    cell_size_mm: float
    converged: bool
    cycles: int
    device: str
    estimated_error: float | None
    files: list[str]
    flow_imbalance: float
    fluid_cells: int
    history: dict[str, Any]
    max_osi: float
    max_tawss_Pa: float
    max_wss_Pa: float
    mean_osi: float
    mean_tawss_Pa: float
    mean_wss_Pa: float
    mflups: float
    notes: list[str]
    openings: list[dict[str, Any]]
    outlets: str
    peak_reynolds_number: float
    peak_speed_m_per_s: float
    period_s: float
    ranks: int
    resumed_steps: int
    reynolds_number: float
    stage_seconds: dict[str, Any]
    steps: int
    threads: int
    time_step_s: float
    womersley_number: float

def flow(
    vessel: Scan,
    *,
    units: Literal["m", "cm", "mm", "um", "in"] | None = None,
    cell_size: float | None = None,
    inlet: Numbers | None = None,
    closed: Numbers | None = None,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    inflow: float | Path | None = None,
    mean_inflow: float | None = None,
    period: float | None = None,
    profile: Literal["developed", "parabolic", "flat"] = "developed",
    split_power: float | None = None,
    shares: Numbers | None = None,
    pressures: Numbers | None = None,
    windkessel: Numbers | None = None,
    density: float = 1060.0,
    viscosity: float = 0.0035,
    rheology: Literal["newtonian", "carreau-yasuda"] = "newtonian",
    carreau_yasuda: Numbers | None = None,
    tolerance: float | None = None,
    steps: int | None = None,
    cycles: int | None = None,
    checkpoint_seconds: float = 120.0,
    collision: Literal["bgk", "trt", "central"] = "central",
    walls: Literal["interpolated", "halfway"] = "interpolated",
    time_step: float | None = None,
    fields: str | Sequence[str] = ("all",),
    frames: int = 20,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> FlowResult:
    """Solve blood flow through a vessel, for the shear stress on its wall."""

class PermeabilityResult(Result):
    conditions: str
    device: str
    estimated_error: dict[str, Any]
    files: list[str]
    fluid_cells: dict[str, Any]
    notes: list[str]
    open_porosity: dict[str, Any]
    permeability_m2: dict[str, Any]
    permeability_tensor_m2: list[list[float]]
    porosity: float
    ranks: int
    stage_seconds: dict[str, Any]
    steps: dict[str, Any]
    threads: int
    tortuosity: dict[str, Any]
    voxel_size_mm: list[float]

def permeability(
    scan: Scan,
    *,
    pore: int | None = None,
    axis: Literal["x", "y", "z", "all"] = "all",
    periodic: bool = False,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    tolerance: float = 0.001,
    max_steps: int = 1000000,
    relaxation_time: float | None = None,
    fields: str | Sequence[str] = ("velocity",),
    field_format: Literal["nii.gz", "nii", "mha", "nrrd", "tif", "vtu"] = "nii.gz",
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> PermeabilityResult:
    """Find the permeability, porosity and tortuosity of a scan's pores."""

class HeatResult(Result):
    boundaries: list[dict[str, Any]]
    device: str
    dropped_voxels: int
    effective_conductivity_W_per_m_K: dict[str, Any]
    elements: int
    files: list[str]
    history: dict[str, Any]
    iterations: int
    labels: list[dict[str, Any]]
    lesion_volume_mm3: float
    materials: list[dict[str, Any]]
    max_dose_min: float
    max_temperature: float
    mean_temperature: float
    min_temperature: float
    nodes: int
    notes: list[str]
    peak_temperature: float
    precision: str
    probes: list[dict[str, Any]]
    ranks: int
    scheme: str
    sources: list[dict[str, Any]]
    stage_seconds: dict[str, Any]
    temperature_unit: str
    threads: int
    threshold: float
    time_s: float
    time_step_s: float
    time_steps: int
    tortuosity_factor: dict[str, Any]
    volume_fraction: float
    voxel_size_mm: list[float]

def heat(
    scan: Scan,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    probe: Numbers | None = None,
    theta: float | None = None,
    time_step: float | None = None,
    frames: int = 10,
    tolerance: float | None = None,
    max_iterations: int = 1000,
    probe_nodes: str | Sequence[str] | None = None,
    capacity: Literal["lumped", "consistent"] = "lumped",
    film: Literal["nodal", "consistent"] = "nodal",
    node_table: bool = False,
    conductivity: float | None = None,
    density: float | None = None,
    specific_heat: float | None = None,
    perfusion: float | None = None,
    materials: Path | None = None,
    material: str | Sequence[str] | None = None,
    blood_temperature: float | None = None,
    blood_density: float | None = None,
    blood_specific_heat: float | None = None,
    duration: float | None = None,
    initial: float | None = None,
    boundary: str | Sequence[str] | None = None,
    source: str | Sequence[str] | None = None,
    source_image: Scan | None = None,
    courses: Path | None = None,
    coordinates: Literal["box", "voxel", "lps", "ras"] = "box",
    lesion_dose: float = 240.0,
    effective: str | Sequence[str] | None = None,
    precision: Literal["mixed", "double"] = "mixed",
    fields: str | Sequence[str] = ("temperature", "dose"),
    field_format: Literal["nii.gz", "nii", "mha", "nrrd", "tif", "vtu"] = "nii.gz",
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> HeatResult:
    """Solve heat conduction on an Abaqus deck or on a scan."""

class PotentialResult(Result):
    charges: int
    cutoff_A: float
    cycles: int
    device: str
    energy_kJ_per_mol: float
    estimated_error: float
    files: list[str]
    grid_shape: list[int]
    grid_spacing_A: list[float]
    largest_force_kJ_per_mol_per_A: float
    map_unit: str
    max_potential_V: float
    meshes: int
    method: str
    min_potential_V: float
    net_charge_e: float
    notes: list[str]
    ranks: int
    residuals: list[float]
    stage_seconds: dict[str, Any]
    threads: int

def potential(
    charges: Scan,
    *,
    method: Literal["auto", "multigrid", "fft", "direct"] = "auto",
    tolerance: float = 1e-05,
    map_format: Literal["auto", "cube", "dx", "nii.gz", "nii", "mha", "nrrd", "none"] = "auto",
    map_unit: Literal["auto", "V", "kT/e", "kJ/mol/e", "hartree/e", "e/A"] = "auto",
    map_spacing: float | None = None,
    map_margin: float = 10.0,
    density_unit: Literal["auto", "e/A3", "e/bohr3", "e/nm3", "e/mm3", "e/voxel", "C/m3"] = "auto",
    density_scale: float = 1.0,
    order: int = 6,
    voxel_size: Numbers | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> PotentialResult:
    """Find the electrostatic potential, energy and forces in open space."""

class EncodeResult(Result):
    def __getattr__(self, name: str) -> Any: ...

def encode(
    input: Path,
    output: Path,
    *,
    bpp: float | None = None,
    psnr: float | None = None,
    diffusion: Literal["homogeneous", "isotropic", "anisotropic"] = "anisotropic",
    effort: int = 5,
    key_interval: int = 250,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> EncodeResult:
    """Compress a picture or a clip to landmarks, from which diffusion rebuilds it."""

class DecodeResult(Result):
    def __getattr__(self, name: str) -> Any: ...

def decode(
    input: Path,
    output: Path,
    *,
    reference: Path | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> DecodeResult:
    """Rebuild a picture or a clip from its stream."""

class InpaintResult(Result):
    def __getattr__(self, name: str) -> Any: ...

def inpaint(
    image: Scan,
    mask: Scan,
    output: Path,
    *,
    diffusion: Literal["homogeneous", "isotropic", "anisotropic"] = "anisotropic",
    contrast: float | None = None,
    voxel_size: Numbers | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> InpaintResult:
    """Fill masked pixels of a picture, or masked voxels of a scan, by diffusion."""

class ExportResult(Result):
    device: str
    dropped_voxels: int
    elements: int
    files: list[str]
    material: dict[str, Any]
    materials: int
    nodes: int
    notes: list[str]
    pins: int
    ranks: int
    stage_seconds: dict[str, Any]
    test: str
    threads: int

def export(
    scan: Scan,
    output: Path,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    modulus: float | None = None,
    modulus_image: bool = False,
    poisson: float = 0.3,
    materials: Path | None = None,
    preset: Literal["xtremect1", "xtremect2", "spine", "hip"] | None = None,
    density_law: Numbers | None = None,
    ash: Numbers | None = None,
    modulus_floor: float | None = None,
    density_unit: Literal["mg/cm3", "g/cm3"] | None = None,
    calibration: Numbers | None = None,
    homminga: Numbers | None = None,
    regions: Scan | None = None,
    exclude_labels: Numbers | None = None,
    test: Literal[
        "axial",
        "uniaxial",
        "confined",
        "shear",
        "symmetric-shear",
        "bending",
        "torsion",
        "free-top",
        "sideways-fall",
        "custom",
    ] = "axial",
    axis: Literal["x", "y", "z"] = "z",
    strain: float = 0.01,
    angle: float = 1.0,
    force: float | None = None,
    moment: float | None = None,
    direction: float | None = None,
    uneven_ends: float | None = None,
    support: str | Sequence[str] | None = None,
    load: str | Sequence[str] | None = None,
    keep: Literal["spanning", "largest"] = "spanning",
    load_direction: Numbers | None = None,
    end_caps: bool = False,
    cap_thickness: float = 10.0,
    cap_depth: float = 6.0,
    cap_modulus: float = 2500.0,
    cap_labels: Numbers | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> ExportResult:
    """Write a bone model and its test as a deck for Abaqus or CalculiX."""

class InfoResult(Result):
    axes: list[list[float]]
    bone_volume_fraction: float
    calibration: dict[str, Any]
    format: str
    max: float
    min: float
    nan_voxels: int
    nonzero_voxels: int
    notes: list[str]
    origin_mm: list[float]
    shape: list[int]
    sum: float
    threshold: float
    type: str
    voxel_size_mm: list[float] | None

def info(
    scan: Scan,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> InfoResult:
    """Show a scan's size, values and calibration."""

class ConvertResult(Result):
    axes: list[list[float]]
    bone_volume_fraction: float
    calibration: dict[str, Any]
    max: float
    min: float
    nan_voxels: int
    nonzero_voxels: int
    notes: list[str]
    origin_mm: list[float]
    shape: list[int]
    sum: float
    threshold: float
    type: str
    voxel_size_mm: list[float] | None

def convert(
    scan: Scan,
    output: Path,
    *,
    voxel_size: Numbers | None = None,
    crop: str | None = None,
    labels: Numbers | None = None,
    smooth: Numbers | None = None,
    smooth_support: int | None = None,
    coarsen: Numbers | None = None,
    resample: Numbers | None = None,
    mask: Scan | None = None,
    threshold: float | str | None = None,
    values: str | None = None,
    type: Literal["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]
    | None = None,
    keep_log: bool = False,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> ConvertResult:
    """Write a scan in another format, prepared or segmented if asked."""

class PhantomResult(Result):
    axes: list[list[float]]
    bone_volume_fraction: float
    calibration: dict[str, Any]
    max: float
    min: float
    nonzero_voxels: int
    notes: list[str]
    origin_mm: list[float]
    shape: list[int]
    sum: float
    type: str
    voxel_size_mm: list[float]

def phantom(
    output: Path,
    *,
    kind: Literal["trabecular", "solid"] = "trabecular",
    size: Numbers = (160.0,),
    voxel_size: Numbers | None = None,
    volume_fraction: float = 0.2,
    strut_thickness: float | None = None,
    seed: int = 1,
    mirror: Scan | None = None,
    copies: Numbers = (2.0,),
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> PhantomResult:
    """Generate a trabecular bone or a solid block, or mirror a scan."""

class DevicesResult(Result):
    devices: list[dict[str, Any]]
    missing: dict[str, Any]

def devices(
    *,
    report: bool = False,
    progress: Progress | None = None,
) -> DevicesResult:
    """List the CPU and the GPUs that voxphys can use."""

class BenchResult(Result):
    L1_GB_per_s: float
    L2_GB_per_s: float
    L3_GB_per_s: float
    bound: str
    break_even: list[Any]
    device: str
    energy_meters: list[dict[str, Any]]
    files: list[str]
    gflops: float
    kernel: str
    latency_ns: float
    machine: str
    memory_GB_per_s: float
    memory_read_GB_per_s: float
    million_updates_per_second: float
    notes: list[str]
    peak_double_gflops: float
    peak_single_gflops: float
    precision: str
    predicted_gflops: float
    ranks: int
    runs: list[dict[str, Any]]
    size: int
    stage_seconds: dict[str, Any]
    steps: int
    threads: int
    trials: list[dict[str, Any]]

def bench(
    kernel: Literal[
        "gemm", "spmv", "ellpack", "stencil", "fft", "fft2d", "bone", "flow", "all", "heat"
    ] = "all",
    *,
    size: Numbers | None = None,
    precision: Literal["single", "double"] | None = None,
    steps: int | None = None,
    skew: int | None = None,
    matrix: Path | None = None,
    scan: Scan | None = None,
    threshold: float | str | None = None,
    quick: bool = False,
    instruction_set: str | None = None,
    device_watts: Numbers | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> BenchResult:
    """Measure this machine's ceilings, and how close the kernels come."""

class ModelResult(Result):
    bound: str
    compute_s: float
    device: str
    files: list[str]
    flops_per_byte: float
    gflops: float
    iteration_s: float
    iterations: int
    kernel: str
    machine: str
    memory_GB: float
    million_updates_per_second: float
    nonzeros: int
    notes: list[str]
    panel_columns: int
    peak_gflops: float
    precision: str
    predicted_energy_J: float
    predicted_s: float
    ranks: int
    size: int
    skew: int
    speed_up: float
    stage_seconds: dict[str, Any]
    step_s: float
    steps: int
    threads: int
    tile: int
    transfer_s: float
    unchanged_gflops: float

def model(
    kernel: Literal["gemm", "spmv", "ellpack", "stencil", "fft", "fft2d", "bone", "flow"],
    *,
    machine: float | Path | None = None,
    size: float | None = None,
    precision: Literal["single", "double"] | None = None,
    steps: int | None = None,
    skew: int | None = None,
    matrix: Path | None = None,
    scan: Scan | None = None,
    threshold: float | str | None = None,
    iterations: int | None = None,
    tile: int | None = None,
    layout: Literal["column", "block"] = "column",
    latency_factor: float = 1.0,
    bandwidth_factor: float = 1.0,
    arithmetic_factor: float = 1.0,
    set: str | Sequence[str] | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: Literal["auto", "cpu", "opencl", "cuda"] = "auto",
    no_report: bool = False,
    watts: float | None = None,
    report: bool = False,
    progress: Progress | None = None,
) -> ModelResult:
    """Predict a kernel's speed, or a job's time and memory, on any machine."""
