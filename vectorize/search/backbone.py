"""The frozen network that turns pictures, and perhaps words, into features. It loads when it is first needed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from cloud2curve.devices import resolve_device
from cloud2curve.errors import InputError
from cloud2curve.search.hub import fingerprint, locate
from cloud2curve.search.settings import SILENT, Listener

if TYPE_CHECKING:
    import torch

FEATURE_TYPE = np.float16  # of unit vectors, as stored; its rounding is far below bfloat16's
PHRASE = "a photo of a {}."
BATCH = 8  # pictures or phrases at a time


class Backbone:
    """A transformers image model with a pooled output, such as SigLIP, CLIP or a ResNet, by name or in a folder."""

    def __init__(self, name: str, device: str = "auto", listener: Listener = SILENT) -> None:
        self.name, self._device_name = name, device
        self.folder = locate(name, listener.say)
        self.fingerprint = fingerprint(self.folder)

    @cached_property
    def device(self) -> torch.device:
        return resolve_device(self._device_name)

    @property
    def reads_text(self) -> bool:
        return hasattr(self._config, "text_config")

    def embed_pictures(self, pictures: Sequence[np.ndarray]) -> np.ndarray:
        """Unit features (N, D) of uint8 pictures, grey or RGB, of any sizes."""
        import torch

        images = [Image.fromarray(pixels).convert("RGB") for pixels in pictures]
        model = self._vision
        with torch.inference_mode():
            batch = self._processor(images, return_tensors="pt")["pixel_values"].to(self.device, model.dtype)
            return _unit(getattr(model, "get_image_features", model)(pixel_values=batch))

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Unit features (N, D) of phrases, in the pictures' space. A phrase too long for the model is cut short."""
        import torch

        if not self.reads_text:
            raise InputError(f"the backbone {self.name} reads no text: use one that does, such as SigLIP")
        model, length = self._text, self._config.text_config.max_position_embeddings
        features = []
        for start in range(0, len(texts), BATCH):
            batch = [text.lower() for text in texts[start : start + BATCH]]
            # SigLIP pools its last position, so it needs the full padding that it was trained with.
            tokens = self._tokenizer(batch, padding="max_length", max_length=length, truncation=True)["input_ids"]
            with torch.inference_mode():
                ids = torch.tensor(tokens, device=self.device)
                features.append(_unit(getattr(model, "get_text_features", model)(input_ids=ids)))
        return np.concatenate(features)

    @cached_property
    def _vision(self) -> Any:
        return self._load("SiglipVisionModel")

    @cached_property
    def _text(self) -> Any:
        return self._load("SiglipTextModel")

    def _load(self, siglip_tower: str) -> Any:
        """SigLIP's towers stand alone, so the half that isn't needed stays on disk."""
        kind = siglip_tower if self._config.model_type == "siglip" else "AutoModel"
        dtype = fastest_type(self.device)
        with self._loading() as transformers:
            model = getattr(transformers, kind).from_pretrained(
                self.folder, dtype=dtype, use_safetensors=True, trust_remote_code=False
            )
        return model.to(self.device).eval()

    @cached_property
    def _config(self) -> Any:
        with self._loading() as transformers:
            return transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)

    @cached_property
    def _processor(self) -> Any:
        with self._loading() as transformers:
            return transformers.AutoImageProcessor.from_pretrained(self.folder, backend="pil", trust_remote_code=False)

    @cached_property
    def _tokenizer(self) -> Any:
        with self._loading() as transformers:
            return transformers.AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)

    @contextlib.contextmanager
    def _loading(self) -> Iterator[Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        except Exception as error:  # of many kinds, from damaged files and unknown architectures
            raise InputError(f"can't load the backbone {self.name}: {' '.join(str(error).split())[:200]}") from error


def fastest_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is several times slower than float32."""
    import torch

    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    if device.type == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def _unit(output: Any) -> np.ndarray:
    if getattr(output, "pooler_output", None) is None:
        raise InputError("this backbone gives no pooled features: use one that does, such as SigLIP or a ResNet")
    features = output.pooler_output.flatten(1).float().cpu().numpy()
    return (features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-12)).astype(FEATURE_TYPE)
