// The Python module `zlr_flight`. zlr_flight.pyi gives its types.
#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "zlr_flight/frames.hpp"
#include "zlr_flight/optimiser.hpp"
#include "zlr_flight/planner.hpp"
#include "zlr_flight/quadrotor.hpp"
#include "zlr_flight/voxel_map.hpp"
#include "zlr_flight/world.hpp"

namespace py = pybind11;
using namespace pybind11::literals;
using namespace zlr;

namespace {

// Trajectories come over the radio, so they are checked.
Trajectory checked_trajectory(double start, const Points& points, double step,
                              const std::vector<double>& yaws, double yaw_step) {
  const auto angles = Eigen::VectorXd::Map(yaws.data(), yaws.size());
  if (points.rows() < 4 || yaws.size() < 4 || !points.allFinite() || !angles.allFinite() ||
      !(step > 0 && yaw_step > 0 && std::isfinite(start + step + yaw_step)))
    throw std::invalid_argument("a spline needs four finite points and a positive step");
  Trajectory trajectory{start, {{}, step}, {yaws, yaw_step}};
  for (int k = 0; k < points.rows(); ++k) trajectory.path.points.emplace_back(points.row(k));
  return trajectory;
}

void bind_vehicle(py::module_& module) {
  py::class_<Setpoint>(module, "Setpoint")
      .def_readonly("position", &Setpoint::position)
      .def_readonly("velocity", &Setpoint::velocity)
      .def_readonly("acceleration", &Setpoint::acceleration)
      .def_property_readonly("yaw", [](const Setpoint& at) { return at.yaw.position; })
      .def_property_readonly("yaw_rate", [](const Setpoint& at) { return at.yaw.velocity; });

  py::class_<Trajectory>(module, "Trajectory")
      .def(py::init(&checked_trajectory), "start"_a, "points"_a, "step"_a, "yaws"_a, "yaw_step"_a)
      .def_static("hover", &Trajectory::hover, "start"_a, "position"_a, "yaw"_a)
      .def("at", &Trajectory::at, "time"_a)
      .def_readonly("start", &Trajectory::start)
      .def_property_readonly("stop", &Trajectory::stop)
      .def_property_readonly("end", &Trajectory::end)
      .def_property_readonly("points",
                             [](const Trajectory& of) -> Points {
                               return Points::Map(of.path.points[0].data(), of.path.points.size(),
                                                  3);
                             })
      .def_property_readonly("step", [](const Trajectory& of) { return of.path.step; })
      .def_property_readonly("yaws", [](const Trajectory& of) { return of.yaw.points; })
      .def_property_readonly("yaw_step", [](const Trajectory& of) { return of.yaw.step; });

  py::class_<Quadrotor>(module, "Quadrotor")
      .def(py::init<Vec3, double>(), "position"_a, "yaw"_a)
      .def("follow", &Quadrotor::follow, "trajectory"_a, "since"_a, "until"_a)
      .def_property_readonly("position", &Quadrotor::position)
      .def_property_readonly("velocity", &Quadrotor::velocity)
      .def_property_readonly("rotation", &Quadrotor::rotation)
      .def_property_readonly("body_rates", &Quadrotor::body_rates)
      .def_property_readonly("rotor_speeds", &Quadrotor::rotor_speeds);
}

void bind_maps(py::module_& module) {
  py::class_<Camera>(module, "Camera")
      .def(py::init<int, int, double, double, double, double, double>(), "width"_a, "height"_a,
           "fx"_a, "fy"_a, "cx"_a, "cy"_a, "range"_a);

  py::class_<World>(module, "World")
      .def(py::init<Image<uint64_t>, Vec2, double>(), "columns"_a, "corner"_a, "side"_a)
      .def("render", &World::render, "camera"_a, "position"_a, "rotation"_a, "drones"_a, "radius"_a)
      .def("clearance", &World::clearance, "positions"_a);

  // A lattice is given as its corner, a voxel's side and its size.
  py::class_<ColumnMap>(module, "ColumnMap")
      .def(py::init([](const Occupancy& states, double side, int per_cell, double room) {
        ColumnMap map({Vec3::Zero(), side, Voxel(states.cols(), states.rows(), 1)}, per_cell, room);
        for (int y = 0; y < states.rows(); ++y)
          for (int x = 0; x < states.cols(); ++x) map.set({x, y}, states(y, x));
        return map;
      }))
      .def("grid", &ColumnMap::grid)
      .def("links", &ColumnMap::links);

  py::class_<VoxelMap>(module, "VoxelMap")
      .def(py::init([](const Vec3& corner, double side, const Voxel& size, int per_cell,
                       double room) { return VoxelMap({corner, side, size}, per_cell, room); }))
      .def("grown", [](const VoxelMap& map, const Vec3& corner, double side,
                       const Voxel& size) { return map.grown({corner, side, size}); })
      .def("fuse",
           [](VoxelMap& map, const Vec3& origin, Points directions, Eigen::VectorXd lengths,
              double reach, double noise, const Points& drones, double mask) {
             map.fuse({origin, std::move(directions), std::move(lengths), reach, noise}, drones,
                      mask);
           })
      .def("set_slab", &VoxelMap::set_slab)
      .def("set_fence", &VoxelMap::set_fence)
      .def("hear", &VoxelMap::hear)
      .def("news", &VoxelMap::news)
      .def("grid", &VoxelMap::grid)
      .def("cloud", &VoxelMap::cloud)
      .def("occupancy", &VoxelMap::occupancy)
      .def("clearance",
           [](const VoxelMap& map, const Vec2& at) { return map.columns().field().clearance(at); })
      .def("wall_clearance",
           [](const VoxelMap& map, const Vec2& at) { return map.columns().walls().clearance(at); });

  py::class_<TransformBuffer>(module, "TransformBuffer")
      .def(py::init())
      .def("add", &TransformBuffer::add)
      .def("lookup", &TransformBuffer::lookup);
}

void bind_planner(py::module_& module) {
  py::class_<Vehicle>(module, "Vehicle")
      .def(py::init([](double radius, double margin, double speed, double acceleration,
                       double yaw_rate, bool per_axis, double fov, double range) {
        return Vehicle{radius, margin, {speed, acceleration, yaw_rate, per_axis}, fov, range};
      }))
      .def_property_readonly("room", [](const Vehicle& of) { return of.wall_margins().searched; });

  py::class_<Plan>(module, "Plan")
      .def_property_readonly("trajectory", [](const Plan& plan) { return plan.trajectory; })
      .def_readonly("shortfall", &Plan::shortfall)
      .def_readonly("way", &Plan::way)
      .def_readonly("length", &Plan::length)
      .def_readonly("goes_all_the_way", &Plan::goes_all_the_way);

  py::class_<Surroundings>(module, "Planner")
      .def(py::init(
               [](const VoxelMap& map, const Teammates& teammates, const Vehicle& vehicle,
                  double time) { return Surroundings(map.columns(), teammates, vehicle, time); }),
           py::keep_alive<1, 2>())
      .def("plan",
           [](const Surroundings& around, const Trajectory& current, const Vec3& goal, double yaw,
              const std::string& mode, const Polyline& earlier) {
             const YawMode looks = mode == "goal"   ? YawMode::kGoal
                                   : mode == "path" ? YawMode::kPath
                                                    : YawMode::kSweep;
             return plan(around, current.at(around.time), goal, yaw, looks, earlier);
           })
      .def("on_the_spot",
           [](const Surroundings& around, const Trajectory& current, double yaw, double climb) {
             return on_the_spot(around, current.at(around.time), yaw, climb);
           })
      .def("give_up", &give_up)
      .def("first_conflict",
           [](const Surroundings& around, const Trajectory& current) {
             return around.first_conflict(current.path, current.start);
           })
      // The stages of a plan, each on its own.
      .def("geometric_search", &geometric_search)
      .def("kinodynamic_search",
           [](const Surroundings& around, const Vec2& start, const Vec2& velocity, const Vec2& to) {
             const auto seed = kinodynamic_search(around, start, velocity, to);
             return seed ? std::optional(std::pair(seed->positions, seed->duration)) : std::nullopt;
           })
      .def("cost", [](const Surroundings& around, const Trajectory& current, const Polyline& seed,
                      double duration, const Eigen::VectorXd& nudge) {
        Optimiser optimiser(around, current.at(around.time), {seed, duration}, 1);
        if (nudge.size() != optimiser.variables().size())
          throw std::invalid_argument("the nudge needs one value for each variable");
        Eigen::VectorXd variables = optimiser.variables() + nudge, gradient(nudge.size());
        const double cost = optimiser.cost(variables.data(), gradient.data());
        return std::pair(cost, gradient);
      });
}

}  // namespace

PYBIND11_MODULE(zlr_flight, module) {
  module.attr("NEAR_ENOUGH") = kNearEnough;
  module.attr("ODOMETRY_STEP") = Quadrotor::kOdometryStep;
  module.attr("WORLD_LAYERS") = World::kLayers;
  module.attr("POSITION_GAIN") = kPositionGain;
  module.attr("VELOCITY_GAIN") = kVelocityGain;
  bind_vehicle(module);
  bind_maps(module);
  bind_planner(module);
}
