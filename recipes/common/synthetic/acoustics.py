"""A random room, microphone and line for each recording. None of them delays the speech."""

import numpy as np
from numpy.typing import NDArray

from .render import RATE
from .script import Samples

Signal = NDArray[np.float64]


def record(speech: Samples, rng: np.random.Generator) -> NDArray[np.int16]:
    length = len(speech)
    padded = 1 << (length + RATE).bit_length()
    hertz = np.fft.rfftfreq(padded, 1 / RATE)
    # The level drifts as the speaker moves.
    clean = speech * smooth_gain(np.arange(length), length // RATE + 2, 2.5, rng)
    clean /= np.sqrt(np.mean(clean[speech != 0] ** 2))
    if rng.random() < 0.3:
        # Someone talks in the distance: reversed, so that it holds no words.
        clean += np.roll(clean[::-1], rng.integers(length)) * decibels(rng.uniform(-34, -20))
    spectrum = np.fft.rfft(clean, padded)
    if rng.random() < 0.5:
        spectrum *= np.fft.rfft(room(rng), padded)
    spectrum *= smooth_gain(np.sqrt(hertz), 8, 4.0, rng)
    low, high = (
        (rng.uniform(150, 330), 3500) if rng.random() < 0.35 else (rng.uniform(30, 120), 5000)
    )
    spectrum *= hertz**2 / np.sqrt(hertz**4 + low**4) / np.sqrt(1 + (hertz / high) ** 24)
    signal = unit_power(np.fft.irfft(spectrum)[:length])

    colour = (hertz + 60) ** -rng.uniform(0, 1) * smooth_gain(np.sqrt(hertz), 10, 4.0, rng)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(padded)) * colour)[:length]
    noise *= smooth_gain(np.arange(length), 2 * length // RATE + 2, rng.uniform(0, 4), rng)
    signal += unit_power(noise) * decibels(-rng.uniform(8, 45))
    if rng.random() < 0.15:
        signal = np.tanh(signal / rng.uniform(2, 6))
    peak = 32767 * decibels(rng.uniform(-24, -1))
    return np.asarray(np.round(signal * peak / np.abs(signal).max()), np.int16)


def room(rng: np.random.Generator) -> Signal:
    """An impulse response: the direct sound, then noise that dies away by 60 dB."""
    length = round(rng.uniform(0.15, 0.8) * RATE)
    response = rng.standard_normal(length) * np.logspace(0, -3, length)
    response[: rng.integers(16, 80)] = 0
    response *= decibels(-rng.uniform(0, 18)) / np.linalg.norm(response)
    response[0] = 1
    return response


def smooth_gain(
    axis: NDArray[np.floating | np.integer],
    knots: int,
    deviation_db: float,
    rng: np.random.Generator,
) -> Signal:
    levels = 10 ** (rng.normal(0, deviation_db, knots) / 20)
    return np.asarray(np.interp(axis, np.linspace(0, axis[-1], knots), levels), np.float64)


def unit_power(signal: Signal) -> Signal:
    return signal / float(np.sqrt(np.mean(signal**2)))


def decibels(level: float) -> float:
    return float(10 ** (level / 20))
