"""Tasks for other RL stacks: Harbor's task folders, and OpenEnv's environments."""
