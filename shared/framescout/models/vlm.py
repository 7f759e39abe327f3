"""Models that answer a prompt about pictures: one run in this process, or one behind an HTTP endpoint."""

import base64
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import httpx
from PIL import Image

from framescout.arrays import Pixels
from framescout.errors import UnavailableError
from framescout.hosts import is_loopback
from framescout.jpeg import as_jpeg
from framescout.lazy import Lazy
from framescout.models.devices import has_cuda
from framescout.models.preparation import loading
from framescout.settings import Settings

_REMEDIES = {
    401: "Check the API key.",
    403: "Check the API key.",
    404: "Check the model's name, and that the URL is the API's base, which often ends in /v1.",
    429: "It is limiting requests or the quota is spent; try again later.",
}


class VisionLanguageModel(Protocol):
    def reply(self, prompt: str, images: Sequence[Pixels], *, max_tokens: int) -> str:
        """Answer `prompt`, which follows the images. Raises UnavailableError if the model is away."""
        ...

    def replies(self, prompts: Sequence[str], image: Pixels, *, max_tokens: int) -> list[str]:
        """Answer each prompt about one picture, faster than one by one."""
        ...


class LocalVlm:
    """A chat model that transformers loads, decoded greedily so that a request repeats its answer."""

    def __init__(self, model_name: str) -> None:
        self._model_name = model_name
        self._loaded = Lazy(self._load)
        # One reply already fills the hardware, and neither tokenizers nor `generate` promise thread safety.
        self._lock = threading.Lock()

    def reply(self, prompt: str, images: Sequence[Pixels], *, max_tokens: int) -> str:
        return self._answer([prompt], images, max_tokens)[0]

    def replies(self, prompts: Sequence[str], image: Pixels, *, max_tokens: int) -> list[str]:
        return self._answer(prompts, [image], max_tokens)

    def _answer(self, prompts: Sequence[str], images: Sequence[Pixels], max_tokens: int) -> list[str]:
        import torch

        processor, model = self._loaded()
        with self._lock, torch.inference_mode():
            control_tokens, chats = list(processor.tokenizer.get_added_vocab()), []
            for prompt in prompts:
                text = _without_control_tokens(prompt, control_tokens)
                content = [*({"type": "image"} for _ in images), {"type": "text", "text": text}]
                chats.append(
                    processor.apply_chat_template(
                        [{"role": "user", "content": content}], add_generation_prompt=True
                    )
                )
            pictures = [[Image.fromarray(image) for image in images]] * len(prompts) if images else None
            inputs = processor(
                text=chats, images=pictures, padding=True, padding_side="left", return_tensors="pt"
            )
            inputs = inputs.to(model.device, model.dtype)
            if len(prompts) > 1 and model.config.model_type in ("idefics3", "smolvlm"):
                # Looking is most of the work, and these models need to look only once for all the prompts.
                seen = model.get_image_features(
                    inputs.pop("pixel_values")[:1], inputs.pop("pixel_attention_mask")[:1], return_dict=True
                )
                seen.pooler_output = list(seen.pooler_output) * len(prompts)
                inputs["mm_encoder_outputs"] = {"image": seen}
            tokens = model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)
            answers = processor.batch_decode(
                tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
            )
        return [answer.strip() for answer in answers]

    def _load(self) -> tuple[Any, Any]:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        # Half precision, as the weights are stored, is many times slower on most CPUs.
        device, dtype = ("cuda", "auto") if has_cuda() else ("cpu", "float32")
        with loading(self._model_name):
            # Splitting would send each picture through the vision tower up to 17 times.
            processor = AutoProcessor.from_pretrained(  # type: ignore[no-untyped-call]
                self._model_name, do_image_splitting=False
            )
            model = AutoModelForImageTextToText.from_pretrained(self._model_name, dtype=dtype)
        return processor, model.to(device)


class EndpointVlm:
    """A model behind an OpenAI-compatible `chat/completions` endpoint, such as vLLM's or Ollama's."""

    def __init__(self, base_url: str, model: str, api_key: str | None, timeout_s: float) -> None:
        self._url = f"{base_url.rstrip('/')}/chat/completions"
        self._model = model
        self._api_key = (api_key or "").strip()  # a key read from a file often ends in a newline
        self._timeout_s = timeout_s

    def reply(self, prompt: str, images: Sequence[Pixels], *, max_tokens: int) -> str:
        pictures = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in images]
        response = self._post(
            {
                "model": self._model,
                "messages": [{"role": "user", "content": [*pictures, {"type": "text", "text": prompt}]}],
                "max_tokens": max_tokens,
                "temperature": 0,
            }
        )
        if not response.is_success:
            # The body stays out of the message: services quote the key in it, whole or in part.
            remedy = _REMEDIES.get(response.status_code, "See its logs, or try again later.")
            raise self._unavailable(f"answered HTTP {response.status_code}. {remedy}")
        if (answer := _completion_text(response)) is None:
            raise self._unavailable(
                "sent no chat completion with text in it. Check that the URL is an OpenAI-compatible API."
            )
        return answer.strip()

    def replies(self, prompts: Sequence[str], image: Pixels, *, max_tokens: int) -> list[str]:
        with ThreadPoolExecutor(len(prompts)) as pool:
            return list(pool.map(lambda prompt: self.reply(prompt, [image], max_tokens=max_tokens), prompts))

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._api_key}"} if self._api_key else {}
        try:
            is_remote = not is_loopback(httpx.URL(self._url).host)  # or a proxy would get frames and key
            return httpx.post(
                self._url, json=body, headers=headers, timeout=self._timeout_s, trust_env=is_remote
            )
        except httpx.TimeoutException:
            cause = f"did not answer within {self._timeout_s:g} s. Raise the time-out, or try again later."
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeEncodeError) as error:
            # Only the kind of error is passed on, because its text may quote a header.
            cause = (
                f"could not be reached ({type(error).__name__}). Check its URL and key, and that it is up."
            )
        raise self._unavailable(cause)

    def _unavailable(self, cause: str) -> UnavailableError:
        return UnavailableError(f"The endpoint of the vision-language model {self._model} {cause}")


def open_vlm(settings: Settings) -> VisionLanguageModel:
    if not settings.vlm_url:
        return LocalVlm(settings.vlm_model)
    key = settings.vlm_api_key.get_secret_value() if settings.vlm_api_key else None
    return EndpointVlm(settings.vlm_url, settings.vlm_model, key, settings.vlm_timeout_s)


def _without_control_tokens(text: str, tokens: Sequence[str]) -> str:
    """Put a space inside each token such as <image>, so that the model reads it as words."""
    pattern = "|".join(re.escape(token) for token in tokens)
    return re.sub(pattern, lambda found: f"{found[0][0]} {found[0][1:]}", text) if tokens else text


def _data_url(image: Pixels) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(image)).decode()}"


def _completion_text(response: httpx.Response) -> str | None:
    try:
        content = response.json()["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError):
        return None
    return content if isinstance(content, str) else None
