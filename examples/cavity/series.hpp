#pragma once

#include <cusk/io.hpp>

#include "flow.hpp"

/// The frames of a run in FOLDER/frames.h5, and FOLDER/frames.xmf, through which ParaView opens
/// them.
class Series {
 public:
  static constexpr int steps_per_frame = 200;

  /// Keeps the frames that are there.
  Series(const std::filesystem::path& folder, const Flow& flow);

  /// Returns before the frame is written.
  void add_frame();

  /// Waits until all frames are on disk, and lists them for ParaView.
  void flush();

 private:
  const Flow& flow_;
  std::filesystem::path index_;
  cusk::io::File file_;
};
