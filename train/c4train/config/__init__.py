"""A run's config: its keys, the recipes, and reading one with changes."""

from c4train.config.loading import ConfigSource, load_config
from c4train.config.schema import POOL, SELF, Config

__all__ = ["POOL", "SELF", "Config", "ConfigSource", "load_config"]
