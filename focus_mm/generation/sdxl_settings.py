"""The settings of FoCUS's domains (section 4): SDXL, guided by each photo's line art.

The paper gives only its prompts. The other defaults are those of the adapter's model card.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from focus_mm.errors import InputError, check_choice

PAPER_PROMPTS = {
    'painting': (
        'A canvas painting of the same scene, painted with oils or acrylics, rich textures, '
        'visible brushstrokes, natural color palette, same composition, same objects.'
    ),
    'sketch': (
        'A quickdraw-style black-and-white line-art sketch of the same scene, minimal detail, '
        'same composition, same objects.'
    ),
}
BASE_MODEL = 'stabilityai/stable-diffusion-xl-base-1.0'
LCM_LORA = 'latent-consistency/lcm-lora-sdxl'
MAX_ASPECT = 2
"""A longer photo is squeezed to this shape while it is painted."""
_STEP = 64


class Sampling(NamedTuple):
    scheduler: str
    steps: int
    guidance: float
    lora: str | None


PRESETS = {
    'full': Sampling('EulerAncestralDiscreteScheduler', 30, 7.5, None),
    'lcm': Sampling('LCMScheduler', 4, 1.5, LCM_LORA),
}


@dataclass(frozen=True, kw_only=True)
class SdxlSettings:
    """What decides how SDXL paints. Each model is a hub name or a local folder.

    Args:
        prompts: The prompts of further domains, by name.
        negative_prompt: The card's, without its style words, which oppose the paper's prompts.
        preset: ``full``, or ``lcm``: four steps with LCM-LoRA, a departure from the paper.
        lora: Replaces the preset's, as ``steps`` and ``guidance`` do.
        resolution: The side of the square that SDXL paints. Other shapes get the same area.
        detect_resolution: The short side at which the lines are found.
        precision: ``fp16`` or ``fp32``. By default fp16, and fp32 on the CPU.
        device: By default the GPU. This and the settings after it may change between runs.
        offload: Keep each model on the GPU only while it runs.
    """

    prompts: Mapping[str, str] = field(default_factory=dict)
    negative_prompt: str = 'glitch, deformed, mutated, ugly, disfigured'
    base_model: str = BASE_MODEL
    adapter: str = 'TencentARC/t2i-adapter-lineart-sdxl-1.0'
    vae: str = 'madebyollin/sdxl-vae-fp16-fix'
    detector: str = 'lllyasviel/Annotators'
    preset: str = 'full'
    lora: str | None = None
    steps: int | None = None
    guidance: float | None = None
    adapter_scale: float = 0.8
    resolution: int = 1024
    detect_resolution: int = 384
    seed: int = 0
    precision: str | None = None
    device: str | None = None
    batch_size: int = 4
    offload: bool = False

    def __post_init__(self) -> None:
        check_choice('preset', self.preset, PRESETS)
        check_choice('precision', self.chosen_precision, ['fp16', 'fp32'])
        most_steps = 50 if self.preset == 'lcm' else 1000
        _check_range('steps', self.sampling.steps, 1, most_steps)
        _check_range('guidance', self.sampling.guidance, 0)
        _check_range('adapter_scale', self.adapter_scale, 0)
        _check_range('batch_size', self.batch_size, 1)
        for name in ('resolution', 'detect_resolution'):
            if (side := getattr(self, name)) < _STEP or side % _STEP:
                raise InputError(f'{name} is {side}. Use a multiple of {_STEP}.')

    @property
    def label(self) -> str:
        return 'SDXL, few-step' if self.preset == 'lcm' else 'SDXL'

    @property
    def sampling(self) -> Sampling:
        given: dict[str, Any] = dict(steps=self.steps, guidance=self.guidance, lora=self.lora)
        return PRESETS[self.preset]._replace(**{k: v for k, v in given.items() if v is not None})

    @property
    def chosen_precision(self) -> str:
        return self.precision or ('fp32' if (self.device or '').startswith('cpu') else 'fp16')

    @property
    def models(self) -> dict[str, str]:
        """The hub name or the absolute folder of each model in use."""
        names = dict(
            base_model=self.base_model,
            adapter=self.adapter,
            vae=self.vae,
            detector=self.detector,
            lora=self.sampling.lora,
        )
        return {role: _locate(role, name) for role, name in names.items() if name is not None}

    def canvas(self, width: int, height: int) -> tuple[int, int]:
        """Return the size to paint an image at: its shape, in the area that SDXL is made for."""
        aspect = min(max(width, height) / min(width, height), MAX_ASPECT)
        steps = self.resolution // _STEP
        short = max(1, round(steps / math.sqrt(aspect)))
        sides = _STEP * (steps**2 // short), _STEP * short
        return sides if width >= height else sides[::-1]

    def prompt(self, domain: str) -> str:
        prompt = {**PAPER_PROMPTS, **self.prompts}.get(domain, '').strip()
        if not prompt:
            raise InputError(
                f'The domain {domain!r} has no prompt. Choose from {", ".join(PAPER_PROMPTS)}, '
                f'or give one with --prompt "{domain}=TEXT".'
            )
        return prompt

    def describe(self, domain: str) -> dict[str, Any]:
        return dict(
            backend='sdxl',
            prompt=self.prompt(domain),
            negative_prompt=self.negative_prompt,
            preset=self.preset,
            **self.sampling._asdict() | self.models,
            adapter_scale=self.adapter_scale,
            resolution=self.resolution,
            detect_resolution=self.detect_resolution,
            seed=self.seed,
            precision=self.chosen_precision,
        )


def _check_range(name: str, value: float, least: float, most: float = math.inf) -> None:
    if not least <= value <= most:
        advice = f'{least} or more' if most == math.inf else f'{least} to {most}'
        raise InputError(f'{name} is {value}. Use {advice}.')


def _locate(role: str, name: str) -> str:
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        return str(folder.resolve())
    if not re.fullmatch(r'\w[\w.-]*/\w[\w.-]*', name):
        raise InputError(f'The {role} {name!r} is neither a folder nor a hub name. Check the path.')
    return name
