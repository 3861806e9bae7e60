"""The errors that bad input raises. Each message names the cause."""


class Lime3dError(ValueError):
    """Input that lime3d_ros cannot use."""


class CloudError(Lime3dError):
    """A cloud, cloud file or bag is unusable."""


class ModelError(Lime3dError):
    """A model or checkpoint is unusable."""


class SettingsError(Lime3dError):
    """A setting has a value outside its range or choices."""


class MissingExtraError(Lime3dError):
    """An optional dependency cannot be imported."""
