#pragma once

#include <cusk/core.hpp>
#include <cusk/random/generator.hpp>
#include <cusk/random/options.hpp>
#include <cusk/random/state.hpp>
