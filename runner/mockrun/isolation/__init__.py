"""The scratch root, the environment, the policy and its proof."""
