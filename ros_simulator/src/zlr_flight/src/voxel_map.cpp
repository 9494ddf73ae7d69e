#include "zlr_flight/voxel_map.hpp"

#include <stdexcept>

namespace zlr {
namespace {

// Log-odds are kept in thousandths above -2, so that 0 can mean unknown. Two spare bits are flags.
constexpr int kEvidence = 619, kLeast = 2000 - 1990, kMost = 2000 + 2200, kThreshold = 2000 + 1386;
constexpr uint16_t kObserved = 1 << 15, kListed = 1 << 14, kOdds = kListed - 1;
constexpr double kNearest = 0.2;    // nearer echoes are noise
constexpr double kSkin = 1e-4;      // an echo comes from just inside the surface
constexpr double kDroneMask = 0.8;  // covers the body, and a report that is a little late

int8_t state_of(uint16_t voxel) {
  return !(voxel & kOdds) ? kUnknown : (voxel & kOdds) > kThreshold ? kOccupied : kFree;
}

}  // namespace

VoxelMap::VoxelMap(const Lattice& lattice, int per_cell)
    : lattice_(lattice),
      per_cell_(per_cell),
      odds_(address(0, lattice.size.z())),
      columns_(lattice.columns()),
      field_(lattice) {
  if (per_cell < 1 || lattice.size.x() % per_cell || lattice.size.y() % per_cell)
    throw std::invalid_argument("the map must be a whole number of cells");
  hearsay_.setZero(lattice.size.y() / per_cell, lattice.size.x() / per_cell);
  cells_.resize(hearsay_.size());
}

void VoxelMap::fuse(const Camera& camera, const Depth& depth, const Vec3& position,
                    const Mat3& rotation, const Points& drones) {
  if (depth.rows() != camera.height || depth.cols() != camera.width)
    throw std::invalid_argument("the depth image is not the camera's size");
  // Hits go first: a voxel is updated once an image, and a hit wins.
  std::vector<std::pair<Vec3, double>> rays;
  rays.reserve(depth.size());
  for (int row = 0; row < camera.height; ++row)
    for (int column = 0; column < camera.width; ++column) {
      const Vec3 ray = camera.ray(row, column), direction = rotation * ray;
      const double length = depth(row, column) == 0 ? kInfinity : depth(row, column) / ray.z();
      if (!(length >= kNearest)) continue;
      rays.emplace_back(direction, std::min(length, camera.range) - kSkin);
      if (length > camera.range) continue;
      const Vec3 echo = position + (length + kSkin) * direction;
      const Voxel at = lattice_.voxel(echo);
      if (lattice_.holds(at) &&
          !((drones.rowwise() - echo.transpose()).rowwise().norm().array() < kDroneMask).any())
        observe(address(at.y() * lattice_.size.x() + at.x(), at.z()), kEvidence);
    }
  for (const auto& [direction, length] : rays)
    lattice_.walk(position, direction, length, [this](int column, int layer, double) {
      const size_t at = address(column, layer);
      if (odds_[at] != kLeast && !(odds_[at] & kObserved)) observe(at, -kEvidence);
      return true;
    });
  for (size_t at : observed_) odds_[at] &= ~kObserved;
  observed_.clear();
}

void VoxelMap::observe(size_t address, int evidence) {
  uint16_t& voxel = odds_[address];
  if (voxel & kObserved) return;
  const int8_t before = state_of(voxel);
  const int odds = before == kUnknown ? kThreshold : voxel & kOdds;  // so one look decides
  voxel = (voxel & kListed) | kObserved | std::clamp(odds + evidence, kLeast, kMost);
  observed_.push_back(address);
  const int8_t after = state_of(voxel);
  if (after == before) return;
  if (after == kOccupied && !(voxel & kListed)) voxel |= kListed, once_occupied_.push_back(address);
  if (this->address(0, low_) <= address && address < this->address(0, high_ + 1))
    recount(address % lattice_.columns(), before, after);
}

// One voxel of a column's slab has changed state.
void VoxelMap::recount(int column, int8_t before, int8_t after) {
  Tally& voxels = columns_[column];
  const int8_t was = voxels.state(1);
  voxels.add(before, -1), voxels.add(after, 1);
  if (voxels.state(1) == was) return;
  const Cell at(column % lattice_.size.x(), column / lattice_.size.x());
  Tally& cell = cells_[at.y() / per_cell_ * hearsay_.cols() + at.x() / per_cell_];
  cell.add(was, -1), cell.add(voxels.state(1), 1);
  settle(at);
}

void VoxelMap::settle(const Cell& column) {
  const int8_t own = columns_[column.y() * lattice_.size.x() + column.x()].state(1);
  const bool vouched_for = hearsay_(column.y() / per_cell_, column.x() / per_cell_);
  field_.set_blocked(column, own == kOccupied || (own == kUnknown && !vouched_for));
}

void VoxelMap::set_slab(double low, double high) {
  const int first = std::max(lattice_.voxel({0, 0, low + kSkin}).z(), 0);
  const int last = std::min(lattice_.voxel({0, 0, high - kSkin}).z(), lattice_.size.z() - 1);
  for (int layer = 0; layer < lattice_.size.z(); ++layer) {
    const bool was_in = low_ <= layer && layer <= high_, is_in = first <= layer && layer <= last;
    for (int column = 0; was_in != is_in && column < lattice_.columns(); ++column) {
      const int8_t state = state_of(odds_[address(column, layer)]);
      recount(column, was_in ? state : kUnknown, is_in ? state : kUnknown);
    }
  }
  low_ = first, high_ = last;
}

void VoxelMap::set_hearsay(const Occupancy& cells) {
  if (cells.rows() != hearsay_.rows() || cells.cols() != hearsay_.cols())
    throw std::invalid_argument("the grid is not the map's size");
  for (int y = 0; y < cells.rows(); ++y)
    for (int x = 0; x < cells.cols(); ++x) {
      if (hearsay_(y, x) == (cells(y, x) == kFree)) continue;
      hearsay_(y, x) = cells(y, x) == kFree;
      for (int k = 0; k < per_cell_ * per_cell_; ++k)
        settle({x * per_cell_ + k % per_cell_, y * per_cell_ + k / per_cell_});
    }
}

Occupancy VoxelMap::grid() const {
  Occupancy grid(hearsay_.rows(), hearsay_.cols());
  for (int k = 0; k < grid.size(); ++k) grid(k) = cells_[k].state(per_cell_ * per_cell_);
  return grid;
}

int8_t VoxelMap::occupancy(const Vec3& point) const {
  const Voxel at = lattice_.voxel(point);
  if (!lattice_.holds(at)) return kUnknown;
  return state_of(odds_[address(at.y() * lattice_.size.x() + at.x(), at.z())]);
}

Points VoxelMap::cloud() const {
  Points points(once_occupied_.size(), 3);
  int count = 0;
  for (size_t at : once_occupied_) {
    const int column = at % lattice_.columns(), layer = at / lattice_.columns();
    if (state_of(odds_[at]) == kOccupied)
      points.row(count++) =
          lattice_.centre({column % lattice_.size.x(), column / lattice_.size.x(), layer});
  }
  return points.topRows(count);
}

}  // namespace zlr
