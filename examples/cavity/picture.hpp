#pragma once

#include "flow.hpp"

/// Draws the streamlines as SVG: blue for the main vortex, red for the eddies that turn against it.
void draw_streamlines(const std::filesystem::path& path, const Flow& flow);
