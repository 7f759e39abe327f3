"""Maps HDR pictures (ITU-R BT.2100, PQ or HLG) to ordinary ones in natural colour."""

from functools import cache

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

HDR_TRANSFERS = {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}

# Light is measured in units of diffuse white, which ITU-R BT.2408 puts at 203 cd/m2.
_WHITE_NITS = 203
_HLG_PEAK_NITS, _PQ_PEAK_NITS = 1000, 10_000
_HLG_SYSTEM_GAMMA = 1.2
_DISPLAY_GAMMA = 2.2
# Light below the knee is kept as it is; all above is pressed into the room that is left.
_KNEE = 0.5
_ROWS_AT_A_TIME = 64

_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], dtype=np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], dtype=np.float32
)


def tone_map(signal: NDArray[np.uint16], transfer: int, primaries: int) -> NDArray[np.uint8]:
    """From 16-bit RGB with one of `HDR_TRANSFERS` to 8-bit RGB."""
    picture = np.empty(signal.shape, dtype=np.uint8)
    # In strips, because an 8K picture in floats takes 400 MB for each step.
    for top in range(0, len(signal), _ROWS_AT_A_TIME):
        rows = slice(top, top + _ROWS_AT_A_TIME)
        light = _display_light(signal[rows], transfer)
        if primaries != ColorPrimaries.BT709:
            light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
        picture[rows] = _compress_highlights(light) ** (1 / _DISPLAY_GAMMA) * 255 + 0.5
    return picture


def _display_light(signal: NDArray[np.uint16], transfer: int) -> NDArray[np.float32]:
    if transfer == ColorTrc.SMPTE2084:
        return _pq_light()[signal]
    scene = _hlg_scene_light()[signal]
    gain = (scene @ _BT2020_LUMINANCE) ** (_HLG_SYSTEM_GAMMA - 1) * (_HLG_PEAK_NITS / _WHITE_NITS)
    return np.asarray(scene * gain[..., None], dtype=np.float32)


def _compress_highlights(light: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scales the three channels alike, which keeps the hue."""
    brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    excess, room = brightest - _KNEE, 1 - _KNEE
    gain = (_KNEE + room * excess / (excess + room)) / brightest
    return np.asarray(light * gain[..., None], dtype=np.float32)


@cache
def _pq_light() -> NDArray[np.float32]:
    """The light of each 16-bit code, by the PQ curve of BT.2100, table 4."""
    m1, m2, c1, c2, c3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
    root = np.linspace(0, 1, 2**16) ** (1 / m2)
    share_of_peak = (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1)
    return np.asarray(share_of_peak * _PQ_PEAK_NITS / _WHITE_NITS, dtype=np.float32)


@cache
def _hlg_scene_light() -> NDArray[np.float32]:
    """The scene light, from 0 to 1, of each 16-bit code, by the HLG curve of BT.2100, table 5."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    signal = np.linspace(0, 1, 2**16)
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12).astype(np.float32)
