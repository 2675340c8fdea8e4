"""The paper's regression: one exact Gaussian process with an RBF kernel for each target band."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import gpytorch
import numpy as np
import torch
from scipy.optimize import minimize
from sklearn.preprocessing import StandardScaler

from ml.device import best_device
from ml.progress import Progress, Step

# Signal variance, length scale and noise variance, for standardised data.
# The limits keep the kernel matrix within reach of a float64 Cholesky factor.
BOUNDS = ((1e-4, 1e4), (1e-2, 1e3), (1e-5, 10.0))
MAX_ITERATIONS = 50
BATCH_PIXELS = 1024


@contextmanager
def exact_algebra() -> Iterator[None]:
    """Cholesky at every size, where gpytorch would approximate, with its factor kept for variances."""
    with gpytorch.settings.fast_computations(False, False, False), gpytorch.settings.fast_pred_var():
        yield


def _logarithmic() -> gpytorch.constraints.Positive:
    return gpytorch.constraints.Positive(transform=torch.exp, inv_transform=torch.log)


class BandProcess(gpytorch.models.ExactGP):
    """Zero mean, the kernel of the paper's equation 2 and the Gaussian noise of its equation 3."""

    def __init__(self, inputs: torch.Tensor, outputs: torch.Tensor) -> None:
        super().__init__(
            inputs, outputs, gpytorch.likelihoods.GaussianLikelihood(noise_constraint=_logarithmic())
        )
        rbf = gpytorch.kernels.RBFKernel(lengthscale_constraint=_logarithmic())
        self.kernel = gpytorch.kernels.ScaleKernel(rbf, outputscale_constraint=_logarithmic())
        self.to(inputs)

    def forward(self, inputs: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
        return gpytorch.distributions.MultivariateNormal(inputs.new_zeros(len(inputs)), self.kernel(inputs))

    @property
    def logarithms(self) -> tuple[torch.Tensor, ...]:
        """The parameters that hold the logarithms of signal variance, length scale and noise variance."""
        return self.kernel.raw_outputscale, self.kernel.base_kernel.raw_lengthscale, self.likelihood.raw_noise

    @property
    def hyperparameters(self) -> tuple[float, ...]:
        return tuple(parameter.exp().item() for parameter in self.logarithms)

    def set_logarithms(self, values: np.ndarray) -> None:
        self.train()  # Drops the factor cached for the old values.
        for parameter, value in zip(self.logarithms, values, strict=True):
            torch.nn.init.constant_(parameter, value)

    def log_marginal_likelihood(self) -> torch.Tensor:
        self.train()
        with exact_algebra():
            return self.likelihood(self(*self.train_inputs)).log_prob(self.train_targets)

    def fit(self, tick: Callable[[], None]) -> None:
        """Maximise the marginal likelihood, calling `tick` before each evaluation."""

        def loss_and_gradient(logarithms: np.ndarray) -> tuple[float, list[float]]:
            tick()
            self.set_logarithms(logarithms)
            loss = -self.log_marginal_likelihood() / len(self.train_targets)
            return loss.item(), [part.item() for part in torch.autograd.grad(loss, self.logarithms)]

        # Distances between standardised points grow as the root of the number of features.
        start = np.log([1.0, np.sqrt(self.train_inputs[0].shape[1]), 0.1])
        options = {"maxiter": MAX_ITERATIONS, "ftol": 1e-6}
        best = minimize(
            loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=np.log(BOUNDS), options=options
        )
        self.set_logarithms(best.x)

    def predict(self, inputs: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Posterior mean and standard deviation of an observation, so noise is included."""
        self.eval()
        with torch.no_grad(), exact_algebra(), gpytorch.settings.debug(False):
            posterior = self.likelihood(self(inputs))
            return posterior.mean.cpu().numpy(), posterior.stddev.cpu().numpy()


@dataclass(frozen=True)
class BandProcesses:
    """The processes of all bands, with the scaling between them and the scenes' units."""

    input_scaler: StandardScaler
    output_scaler: StandardScaler
    processes: Sequence[BandProcess]

    def predict(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean and standard deviation (pixels, bands) for `inputs` (pixels, features)."""
        batches = _standardised(self.input_scaler, inputs).split(BATCH_PIXELS)
        bands = [np.hstack([process.predict(batch) for batch in batches]) for process in self.processes]
        mean, deviation = np.stack(bands, axis=-1)
        return self.output_scaler.inverse_transform(mean), deviation * self.output_scaler.scale_


def fit_bands(
    inputs: np.ndarray, outputs: np.ndarray, band_names: Sequence[str], progress: Progress
) -> BandProcesses:
    """Fit a process to each column of `outputs` (pixels, bands) on `inputs` (pixels, features)."""
    input_scaler, output_scaler = StandardScaler().fit(inputs), StandardScaler().fit(outputs)
    points = _standardised(input_scaler, inputs)
    processes = [BandProcess(points, band.contiguous()) for band in _standardised(output_scaler, outputs).T]
    for done, (name, process) in enumerate(zip(band_names, processes, strict=True)):
        stage = f"Fitting {name}"
        process.fit(partial(progress, Step(done / len(processes), stage)))
        signal, length, noise = process.hyperparameters
        line = f"{name}: signal variance {signal:.3g}, length scale {length:.3g}, noise variance {noise:.3g}"
        progress(Step((done + 1) / len(processes), stage, log=line))
    return BandProcesses(input_scaler, output_scaler, processes)


def _standardised(scaler: StandardScaler, values: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(scaler.transform(values.astype(np.float64)), device=best_device())
