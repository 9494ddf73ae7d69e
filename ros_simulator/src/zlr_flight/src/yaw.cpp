#include "zlr_flight/yaw.hpp"

namespace zlr {
namespace {

constexpr double kStep = 0.25, kLookAhead = 2;  // seconds
constexpr double kTooShort = 0.3;               // metres of flight that give no direction
constexpr int kSectors = 36, kStepsPerLook = 2;
constexpr double kSector = 2 * M_PI / kSectors;
constexpr double kRayStep = 0.3, kTight = 0.15;  // metres; the second beyond the least margin
constexpr double kWorthATurn = 0.3;              // m² of the unknown
constexpr double kTurnCost = 0.5;                // per second

Vec2 heading(double yaw) { return {std::cos(yaw), std::sin(yaw)}; }

// Chooses headings one after another. What an earlier one shows is no longer unknown.
class Sweep {
 public:
  explicit Sweep(const Surroundings& around) : around_(around) {}

  // Among those within `leeway` of `last`; none if there is nothing to see.
  std::optional<double> best(const Vec2& at, double yaw, double last, double leeway) {
    std::array<double, kSectors> unknown;
    for (int k = 0; k < kSectors; ++k) unknown[k] = unknown_along(at, heading(k * kSector));
    views_.emplace_back(at, heading(yaw));
    const int half = std::min(int(around_.fov / 2 / kSector), kSectors / 2 - 1);
    std::optional<double> best;
    double most = kWorthATurn;
    for (int k = 0; k < kSectors; ++k) {
      if (std::abs(wrapped(k * kSector - last)) > leeway) continue;
      double gain = 0;
      for (int off = -half; off <= half; ++off)  // the middle of the view counts a little more
        gain += unknown[(k + off + kSectors) % kSectors] * (1 - 0.2 * square(off / (half + 1.)));
      gain /= 1 + kTurnCost * std::abs(wrapped(k * kSector - yaw)) / around_.limits.yaw_rate;
      if (gain > most) most = gain, best = k * kSector;
    }
    return best;
  }

 private:
  // The m² in a sector, up to the first wall.
  double unknown_along(const Vec2& from, const Vec2& direction) const {
    const Lattice& lattice = around_.field.lattice();
    const double edge = std::cos(around_.fov / 2);
    const int stride = std::max(int(kRayStep / lattice.side + 0.5), 1);
    double area = 0;
    for (int step = 1; step * lattice.side < around_.range; ++step) {
      const Vec2 at = from + step * lattice.side * direction;
      const Voxel column = lattice.voxel({at.x(), at.y(), lattice.corner.z()});
      const int8_t state =
          lattice.holds(column) ? around_.map.states()(column.y(), column.x()) : kUnknown;
      if (state == kOccupied) break;
      if (state == kFree || step % stride) continue;
      const bool is_shown = std::any_of(views_.begin(), views_.end(), [&](const auto& view) {
        const double metres = (at - view.first).norm();
        return metres < around_.range && (at - view.first).dot(view.second) > edge * metres;
      });
      if (!is_shown) area += step * stride * square(lattice.side) * kSector;
    }
    return area;
  }

  const Surroundings& around_;
  std::vector<std::pair<Vec2, Vec2>> views_;  // places and directions
};

// From close by, the camera must have seen what the drone is about to squeeze past.
bool is_tight(const Surroundings& around, const Spline<Vec3>& path, double from) {
  for (double time = from; time < std::min(from + kLookAhead, path.duration()); time += 0.1)
    if (around.field.clearance(path.at(time).position.head<2>()) < around.wall.least + kTight)
      return true;
  return false;
}

}  // namespace

// A spline turns no faster than its control points do, so limiting those is enough.
Spline<double> plan_yaw(const Surroundings& around, const Spline<Vec3>& path,
                        const Motion<double>& start, std::optional<double> last, YawMode mode) {
  Spline<double> yaw{start.opening(kStep), kStep};
  const double rate = around.limits.commanded().yaw_rate, most = rate * kStep;
  Sweep sweep(around);
  double look = NAN;  // where the sweep would have it
  for (double turn = yaw.points[2] - yaw.points[1];;) {
    const double time = (yaw.points.size() - 1) * kStep, before = yaw.points.back();
    const double left = std::max(path.duration() - 2 * kStep - time, 0.);
    const double leeway = !last ? kInfinity : mode == YawMode::kGoal ? 0 : rate * left;
    const Vec2 at = path.at(time).position.head<2>();
    if (!left) {
      look = NAN;
    } else if (mode == YawMode::kSweep && (yaw.points.size() - 3) % kStepsPerLook == 0) {
      look = sweep.best(at, before, last.value_or(0), leeway).value_or(NAN);
      if (is_tight(around, path, time)) look = NAN;
    }
    const Vec2 ahead = path.at(time + kLookAhead).position.head<2>() - at;
    double aim = ahead.norm() > kTooShort ? bearing(ahead) : last.value_or(before);
    if (!std::isnan(look)) aim = look;
    if (last) aim = *last + std::clamp(wrapped(aim - *last), -leeway, leeway);
    // Reversing takes two steps: at once would ask the rotors for more torque than they have.
    turn = std::clamp(std::clamp(wrapped(aim - before), turn - most, turn + most), -most, most);
    yaw.points.push_back(before + turn);
    if (!left && std::abs(wrapped(aim - before - turn)) < 1e-9) break;
  }
  yaw.points.resize(yaw.points.size() + 2, yaw.points.back());
  return yaw;
}

}  // namespace zlr
