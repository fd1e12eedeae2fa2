#include <algorithm>
#include <map>
#include <utility>

#include <reference/dense.hpp>

namespace reference {
namespace {

void add_axes(const std::string& input, const Dense& operand, std::string& labels,
              Integers& shape) {
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (labels.find(input[axis]) == std::string::npos) labels += input[axis];
    shape.resize(labels.size(), 1);
    if (operand.shape[axis] != 1) shape[labels.find(input[axis])] = operand.shape[axis];
  }
}

}  // namespace

Number Dense::at(const Integers& index) const {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t i = index.at(index.size() - shape.size() + axis);
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : i);
  }
  return values.at(position);
}

std::vector<Integers> indices_of(const Integers& shape) {
  std::vector<Integers> all(1);
  for (const std::int64_t extent : shape) {
    std::vector<Integers> longer;
    for (const Integers& index : all) {
      for (std::int64_t i = 0; i < extent; ++i) longer.emplace_back(index).push_back(i);
    }
    all = std::move(longer);
  }
  return all;
}

Dense generate(const Integers& shape, const std::function<Number(const Integers&)>& element) {
  Dense result{shape, {}};
  for (const Integers& index : indices_of(shape)) result.values.push_back(element(index));
  return result;
}

Dense flattened(Dense a) { return {{std::ssize(a.values)}, std::move(a.values)}; }

Dense combine(const Dense& a, const Dense& b, const std::function<Number(Number, Number)>& f) {
  Integers shape(std::max(a.shape.size(), b.shape.size()), 1);
  for (const Integers& own : {a.shape, b.shape}) {
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      if (own[axis] != 1) shape[shape.size() - own.size() + axis] = own[axis];
    }
  }
  return generate(shape, [&](const Integers& index) { return f(a.at(index), b.at(index)); });
}

Dense map_lines(const Dense& a, int axis, const std::function<Numbers(const Numbers&)>& f) {
  Integers shape = a.shape;
  shape[axis] = 1;
  std::map<Integers, Numbers> lines;
  for (const Integers& start : indices_of(shape)) {
    Numbers line;
    for (Integers index = start; index[axis] < a.shape[axis]; ++index[axis]) {
      line.push_back(a.at(index));
    }
    lines[start] = f(line);
  }
  shape[axis] = std::ssize(lines.empty() ? f(Numbers(a.shape[axis])) : lines.begin()->second);
  return generate(shape, [&](Integers index) {
    const std::int64_t place = std::exchange(index[axis], 0);
    return lines.at(index).at(place);
  });
}

Dense reduce(const Dense& a, const Integers& axes, const std::function<Number(const Numbers&)>& f) {
  Integers shape = a.shape;
  for (const std::int64_t axis : axes) shape[axis] = 1;
  std::map<Integers, Numbers> groups;
  std::size_t next = 0;
  for (Integers index : indices_of(a.shape)) {
    for (const std::int64_t axis : axes) index[axis] = 0;
    groups[index].push_back(a.values[next++]);
  }
  return generate(shape, [&](const Integers& index) { return f(groups[index]); });
}

Dense einsum(const std::vector<std::string>& inputs, const std::string& output,
             const std::vector<Dense>& operands) {
  std::string labels = output;
  Integers shape(labels.size(), 1);
  for (std::size_t i = 0; i < inputs.size(); ++i) add_axes(inputs[i], operands[i], labels, shape);
  const auto summed = shape.begin() + std::ssize(output);
  const std::vector<Integers> terms = indices_of({summed, shape.end()});
  return generate({shape.begin(), summed}, [&](const Integers& place) {
    Number total = 0;
    for (const Integers& term : terms) {
      Number product = 1;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        Integers index;
        for (const char label : inputs[i]) {
          const std::size_t axis = labels.find(label);
          index.push_back(axis < place.size() ? place[axis] : term[axis - place.size()]);
        }
        product *= operands[i].at(index);
      }
      total += product;
    }
    return total;
  });
}

}  // namespace reference
