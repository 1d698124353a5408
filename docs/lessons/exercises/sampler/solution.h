#pragma once

#include <cmath>

// Exponential gaps have no memory, so what came before an object cannot change its chance.
inline double next_gap(double uniform, double mean) { return -mean * std::log(uniform); }

// Its size over that chance, 1 - exp(-size / mean).
inline double weight(double size, double mean) { return size / -std::expm1(-size / mean); }
