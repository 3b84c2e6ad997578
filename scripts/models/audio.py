"""A speech-like example signal, so that no recording has to be downloaded."""

import numpy as np
from numpy.typing import NDArray

FORMANTS_HZ = ((730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480))
FORMANT_WIDTH_HZ = 90
HARMONICS = 30
SYLLABLES = 24
SYLLABLE_SECONDS = 0.3


def vowels(sampling_rate: int) -> NDArray[np.float32]:
    """Syllables of falling pitch, each a series of harmonics shaped by one vowel's formants."""
    time = np.arange(round(SYLLABLE_SECONDS * sampling_rate)) / sampling_rate
    syllables = []
    for index, pitch in enumerate(np.linspace(180, 100, SYLLABLES)):
        harmonics = pitch * np.arange(1, HARMONICS + 1)[:, None]
        detuning = (harmonics - FORMANTS_HZ[index % len(FORMANTS_HZ)]) / FORMANT_WIDTH_HZ
        gains = (1 / (1 + detuning**2)).sum(axis=1)
        syllables.append(gains @ np.sin(2 * np.pi * harmonics * time) * np.hanning(time.size))
    signal = np.concatenate(syllables)
    return np.asarray(0.5 * signal / np.abs(signal).max(), dtype=np.float32)
