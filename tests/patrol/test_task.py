import numpy as np

from learner.patrol.task import PatrolTask


def test_the_dqn_sees_how_long_each_point_has_waited(site, settings):
    task = PatrolTask(site, settings, np.arange(3))
    task.patrols[1].watched_at[3] = -600
    plain, waited, same = task.views()
    assert np.array_equal(plain, same) and (plain != waited).sum(1).tolist() == [1, 1]


def test_each_lost_drone_costs_the_floor_and_the_episode_starts_anew(site, settings):
    task = PatrolTask(site, settings, np.arange(2))
    for drone in (task.patrols[0].drones[0], *task.patrols[1].drones):
        drone.battery = 17
    result = task.step(np.array([[2, 3], [2, 3]]))
    assert result.rewards.tolist() == [
        settings.PATROL_DQN_FLOOR + 20,
        2 * settings.PATROL_DQN_FLOOR,
    ]
    assert result.terminated.tolist() == [False, True]
    assert [patrol.state for patrol in task.patrols] == ["M-B9", "PC10-PC10"]
