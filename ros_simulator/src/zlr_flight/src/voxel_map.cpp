#include "zlr_flight/voxel_map.hpp"

#include <stdexcept>
#include <unordered_map>

namespace zlr {
namespace {

// Log-odds are kept in thousandths above -2, so that 0 can mean unknown. The spare bits are flags.
constexpr int kEvidence = 619, kLeast = 2000 - 1990, kMost = 2000 + 2200, kThreshold = 2000 + 1386;
constexpr uint16_t kObserved = 1 << 15, kListed = 1 << 14, kContested = 1 << 13;
constexpr uint16_t kOdds = kContested - 1;
constexpr double kNearest = 0.1;  // nearer echoes are noise
constexpr double kSkin = 1e-4;    // an echo comes from just inside the surface
constexpr int kPassesPerEcho =
    3;  // with noise, more rays than this through a voxel outvote an echo

int8_t state_of(uint16_t voxel) {
  return !(voxel & kOdds) ? kUnknown : (voxel & kOdds) > kThreshold ? kOccupied : kFree;
}

}  // namespace

VoxelMap::VoxelMap(const Lattice& lattice, int per_cell, double room)
    : lattice_(lattice),
      per_cell_(per_cell),
      room_(room),
      odds_(address(0, lattice.size.z())),
      seen_columns_(lattice.columns()),
      hearsay_(Image<uint8_t>::Zero(lattice.size.y(), lattice.size.x())),
      columns_(lattice, per_cell, room) {
  seen_cells_.resize(lattice.columns() / (per_cell * per_cell));
}

VoxelMap VoxelMap::grown(const Lattice& lattice) const {
  const Voxel first = lattice.voxel(lattice_.centre(Voxel::Zero()));
  if (!lattice.holds(first) || !lattice.holds(first + lattice_.size - Voxel::Ones()) || first.z())
    throw std::invalid_argument("a map can only grow");
  VoxelMap map(lattice, per_cell_, room_);
  map.low_ = low_, map.high_ = high_, map.set_fence(fence_low_, fence_high_);
  const int width = lattice_.size.x();
  const auto moved = [&](int column) {
    return (first.y() + column / width) * lattice.size.x() + first.x() + column % width;
  };
  for (int layer = 0; layer < lattice_.size.z(); ++layer)
    for (int row = 0; row < lattice_.columns(); row += width)
      std::copy_n(&odds_[address(row, layer)], width, &map.odds_[map.address(moved(row), layer)]);
  for (size_t at : once_occupied_)
    map.once_occupied_.push_back(
        map.address(moved(at % lattice_.columns()), at / lattice_.columns()));
  for (int column = 0; column < lattice_.columns(); ++column) {
    if (columns_.states()(column) == kUnknown) continue;
    map.hearsay_(moved(column)) = hearsay_(column);
    map.seen_columns_[moved(column)] = seen_columns_[column];
    map.recount_cell(moved(column), kUnknown);
  }
  return map;
}

// A voxel is updated once a scan, and an echo wins. Noise would so thicken every wall, and shut
// doors. Hence a noisy echo is taken to come from a little deeper, and can be outvoted.
void VoxelMap::fuse(const Scan& scan, const Points& drones, double mask) {
  if (scan.lengths.size() != scan.directions.rows() || !scan.origin.allFinite() ||
      !scan.directions.allFinite())
    throw std::invalid_argument("a scan needs a finite pose, and a length for each direction");
  std::unordered_map<size_t, int> votes;
  for (int k = 0; k < scan.lengths.size(); ++k) {
    const double length = scan.lengths[k];
    if (!(kNearest <= length && length <= scan.reach)) continue;
    const double deeper = std::clamp(2 * scan.noise * length, kSkin, 0.6 * lattice_.side);
    const Vec3 echo = scan.origin + (length + deeper) * scan.directions.row(k).transpose();
    const Voxel at = lattice_.voxel(echo);
    if (!lattice_.holds(at) ||
        ((drones.rowwise() - echo.transpose()).rowwise().norm().array() < mask).any())
      continue;
    const size_t hit = address(at.y() * lattice_.size.x() + at.x(), at.z());
    if (scan.noise) {
      votes[hit] += kPassesPerEcho, odds_[hit] |= kContested;
    } else {
      observe(hit, kEvidence);
    }
  }
  for (int k = 0; k < scan.lengths.size(); ++k) {
    if (!(scan.lengths[k] >= kNearest)) continue;
    const double sure = std::min(scan.lengths[k] * (1 - scan.noise), scan.reach) - kSkin;
    lattice_.walk(scan.origin, scan.directions.row(k), sure, [&](int column, int layer, double) {
      const size_t at = address(column, layer);
      if (odds_[at] == kLeast || odds_[at] & kObserved) return true;
      odds_[at] & kContested ? void(--votes[at]) : observe(at, -kEvidence);
      return true;
    });
  }
  for (const auto& [at, count] : votes) observe(at, count > 0 ? kEvidence : -kEvidence);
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
  Tally& voxels = seen_columns_[column];
  const int8_t was = voxels.state(1);
  voxels.add(before, -1), voxels.add(after, 1);
  if (voxels.state(1) != was) recount_cell(column, was);
}

// One column of a cell has changed state.
void VoxelMap::recount_cell(int column, int8_t before) {
  const int width = lattice_.size.x(), x = column % width, y = column / width;
  Tally& cell = seen_cells_[y / per_cell_ * (width / per_cell_) + x / per_cell_];
  cell.add(before, -1), cell.add(seen_columns_[column].state(1), 1);
  settle(column);
}

void VoxelMap::settle(int column) {
  const Cell at(column % lattice_.size.x(), column / lattice_.size.x());
  int8_t state = seen_columns_[column].state(1);
  if (state == kUnknown && hearsay_(column) != kNothing)
    state = hearsay_(column) == kSeenOccupied ? kOccupied : kFree;
  const Eigen::Array2d place = lattice_.centre({at.x(), at.y(), 0}).head<2>();
  const bool is_within = (fence_low_.array() < place && place < fence_high_.array()).all();
  columns_.set(at, state == kFree && !is_within ? kOccupied : state);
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

void VoxelMap::hear(const Image<uint8_t>& news, const Cell& first) {
  const int left = std::max(-first.x(), 0), top = std::max(-first.y(), 0);
  const int right = std::min<int>(news.cols(), lattice_.size.x() - first.x());
  const int bottom = std::min<int>(news.rows(), lattice_.size.y() - first.y());
  for (int y = top; y < bottom; ++y) {
    const int row = (first.y() + y) * lattice_.size.x() + first.x();
    const uint8_t* told = news.data() + y * news.cols();
    for (int x = left; x < right; ++x) {
      uint8_t& held = hearsay_.data()[row + x];
      if (!told[x] || told[x] == held || (held && told[x] == kHeardFree)) continue;
      held = told[x];
      settle(row + x);
    }
  }
}

Image<uint8_t> VoxelMap::news() const {
  Image<uint8_t> news(hearsay_.rows(), hearsay_.cols());
  for (int k = 0; k < news.size(); ++k) {
    const Tally& seen = seen_columns_[k];
    news(k) = seen.occupied ? kSeenOccupied : seen.free ? kSeenFree : hearsay_(k) & kHeardFree;
  }
  return news;
}

Occupancy VoxelMap::grid() const {
  Occupancy grid = columns_.grid();
  for (int k = 0; k < grid.size(); ++k)
    if (seen_cells_[k].state(per_cell_ * per_cell_) == kUnknown) grid(k) = kUnknown;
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
