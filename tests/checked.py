"""An analysis and its checks, in memory, by the functions that the rules call."""

from functools import cached_property

from analyses import Analysis

from countflow.checks.robustness import check_robustness
from countflow.checks.samples import check_samples
from countflow.checks.shuffles import shuffle_labels
from countflow.checks.verdict import conclude
from countflow.simulate import simulate

TREATED = ["condition", "treated", "control"]


class Checked(Analysis):
    @cached_property
    def samples(self):
        return check_samples(self.model)

    @cached_property
    def shuffles(self):
        return shuffle_labels(self.model, self.result, self.options)

    @cached_property
    def robustness(self):
        return check_robustness(self.counts, self.model, self.fit.dispersions, self.result, self.options)

    @cached_property
    def checks(self):
        return conclude(self.samples, self.shuffles, self.robustness)


def levels(part, topic):
    return [finding.level for finding in part.findings if finding.topic == topic]


def simulated(genes=1000, **settings):
    made = simulate(genes=genes, **settings)
    return made.counts, made.samples
