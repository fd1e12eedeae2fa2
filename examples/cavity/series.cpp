#include "series.hpp"

#include <fstream>
#include <iomanip>

using namespace cusk;

namespace {

std::string group_of(std::int64_t step) { return "step_" + std::to_string(step); }

// A slab one cell thick: ParaView would turn a flat mesh into the y-z plane.
void describe_frame(std::ostream& xml, const Flow& flow, std::int64_t step) {
  const int n = flow.cells();
  const double h = 1.0 / n;
  xml << "<Grid Name='" << group_of(step) << "'>\n"
      << "  <Time Value='" << static_cast<double>(step) * flow.time_step() << "'/>\n"
      << "  <Topology TopologyType='3DCoRectMesh' Dimensions='2 " << n + 1 << ' ' << n + 1
      << "'/>\n"
      << "  <Geometry GeometryType='ORIGIN_DXDYDZ'>\n"
      << "    <DataItem Dimensions='3' Precision='8'>0 0 0</DataItem>\n"
      << "    <DataItem Dimensions='3' Precision='8'>" << h << ' ' << h << ' ' << h
      << "</DataItem>\n"
      << "  </Geometry>\n";
  const auto attribute = [&](const char* name, const char* type, const char* components) {
    xml << "  <Attribute Name='" << name << "' AttributeType='" << type << "' Center='Cell'>\n"
        << "    <DataItem Format='HDF' Precision='8' Dimensions='1 " << n << ' ' << n << components
        << "'>frames.h5:/" << group_of(step) << '/' << name << "</DataItem>\n"
        << "  </Attribute>\n";
  };
  attribute("pressure", "Scalar", "");
  attribute("velocity", "Vector", " 3");
  xml << "</Grid>\n";
}

}  // namespace

Series::Series(const std::filesystem::path& folder, const Flow& flow)
    : flow_(flow), index_(folder / "frames.xmf"), file_(folder / "frames.h5", io::Mode::append) {
  // A run that was killed may have gone past its last checkpoint.
  std::int64_t step = (flow.steps() / steps_per_frame + 1) * steps_per_frame;
  for (; file_.contains(group_of(step)); step += steps_per_frame) file_.remove(group_of(step));
}

void Series::add_frame() {
  const std::string group = group_of(flow_.steps());
  file_.write_async(group + "/pressure", flow_.pressure()(newaxis));
  file_.write_async(group + "/velocity", flow_.velocity()(newaxis));
}

void Series::flush() {
  file_.flush();
  std::ofstream xml(index_);
  xml << std::setprecision(15) << "<?xml version='1.0'?>\n<Xdmf Version='2.0'><Domain>\n"
      << "<Grid Name='cavity' GridType='Collection' CollectionType='Temporal'>\n";
  for (std::int64_t step = steps_per_frame; step <= flow_.steps(); step += steps_per_frame) {
    if (file_.contains(group_of(step))) describe_frame(xml, flow_, step);
  }
  xml << "</Grid>\n</Domain></Xdmf>\n";
  if (!xml.flush()) throw io::FileError("cannot write " + index_.string());
}
