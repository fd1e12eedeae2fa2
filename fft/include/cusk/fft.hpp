#pragma once

#include <cusk/core.hpp>
#include <cusk/fft/cosine.hpp>
#include <cusk/fft/fourier.hpp>
#include <cusk/fft/helpers.hpp>
#include <cusk/fft/options.hpp>
#include <cusk/fft/plan.hpp>
