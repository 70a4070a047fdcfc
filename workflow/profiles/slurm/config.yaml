# Needs the `slurm` extra. Add your site's account or partition on the command line, for example
#   --default-resources slurm_account=lab slurm_partition=short
executor: slurm
jobs: 100
cores: 64 # the most that one job may use
local-cores: 2 # for the download and the bookkeeping, which stay on the submitting host
retries: 2 # each with twice the memory and time of the last
keep-going: true
rerun-incomplete: true
latency-wait: 60
show-failed-logs: true
scheduler: greedy

# Connected steps of one group share a job, so that short steps do not each wait in the queue.
# An analysis takes two jobs and a contrast one; the exports and the pictures of several analyses share theirs.
# The checks that refit are long, and each has a job to itself.
groups:
  read_counts: inputs
  read_gene_sets: inputs
  filter_genes: prepare
  size_factors: prepare
  unwanted_variation: prepare
  dispersions: fit
  transform: fit
  explore: fit
  test_contrast: contrast
  enrichment: contrast
  verdict: verdicts
  expression: exports
  matrices: exports
  corrected_matrix: exports
  h5ad: exports
  workbook: exports
  figures: pictures
  contrast_figures: pictures
  report: pictures
group-components:
  verdicts: 8
  exports: 8
  pictures: 4
