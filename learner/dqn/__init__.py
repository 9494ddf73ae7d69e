"""One Dueling DQN, for the patrol and the arena."""
