# Every key of a countflow config, and the one place where defaults are written.
#
# This is JSON Schema with four keywords of its own. "The method" in them is the `method` of the nearest
# mapping that has one: of the analysis for `dispersion`, of the normalization for `trim`.
#   shortFor:        the key that a bare word or list stands for: `tmm` is `{method: tmm}`; [] for a list of one
#   defaultByMethod: replaces `default` for these methods
#   enumByMethod:    the values that each method takes
#   onlyFor:         the methods that have this option; with any other, giving it is an error
# A key that is left empty counts as not given.
$schema: https://json-schema.org/draft/2020-12/schema
description: A countflow config. Paths are relative to the working directory.
type: object
additionalProperties: false
required: [samples, analyses]

properties:
  counts:
    description: One count matrix, or a pattern such as quant/{sample}/quant.sf. The sheet's `file` column, if not given.
    $ref: "#/$defs/text"
  samples:
    description: The sample sheet, with one row a sample.
    $ref: "#/$defs/text"
  outdir:
    description: The folder for all results.
    $ref: "#/$defs/text"
    default: results
  alpha:
    description: The false discovery rate, used by everything that filters, counts or colours.
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 1
    default: 0.05
  seed:
    description: The seed of everything random.
    type: integer
    minimum: 0
    maximum: 4294967295
    default: 0
  sample_column:
    description: The sheet's column of sample names. The first, if not given.
    $ref: "#/$defs/text"
  collapse:
    description: A column; samples that share its value are technical replicates, and are summed.
    $ref: "#/$defs/text"
  library_size:
    description: A column of the sheet that gives library sizes. Column totals, if not given.
    $ref: "#/$defs/text"
  numeric:
    description: Columns of the sheet that are measurements, such as age.
    $ref: "#/$defs/texts"
    default: []
  categorical:
    description: Columns of the sheet that are labels, such as patient numbers.
    $ref: "#/$defs/texts"
    default: []
  strandedness:
    description: Which of STAR's three count columns to read. `auto` infers it from their totals.
    enum: [auto, unstranded, forward, reverse]
    default: auto
  genes:
    description: Gene tables (gene_id, symbol, length, ...), GTF, GFF3 or NCBI gene_info files.
    $ref: "#/$defs/texts"
    default: []
  tx2gene:
    description: The map from transcripts to genes, for transcript-level input. `false` tests the transcripts themselves.
    anyOf: [{type: string, minLength: 1}, {enum: [false]}]
  effective_lengths:
    description: A genes x samples matrix of effective lengths, as nf-core/rnaseq writes it.
    $ref: "#/$defs/text"
  decimal:
    description: The decimal mark of the counts and the sheet, where a number such as 1,234 is ambiguous.
    enum: [".", ","]
  layer:
    description: The h5ad layer or the Excel worksheet that holds the counts.
    $ref: "#/$defs/text"
  organism:
    description: Fetches the Gene Ontology and gene names once, into a cache.
    type: [string, object]
    shortFor: method
    additionalProperties: false
    required: [method]
    properties:
      method:
        description: The organism's name.
        enum: [human, mouse, rat, zebrafish, fly, worm, yeast, arabidopsis]
      mirror:
        description: The address of a copy of the providers' files.
        $ref: "#/$defs/text"
      cache:
        description: The folder for the downloads. The user's cache folder, if not given.
        $ref: "#/$defs/text"
      exclude_evidence:
        description: GO evidence codes to leave out, such as IEA.
        $ref: "#/$defs/texts"
        default: []
  gene_sets:
    title: "names, each with its file, as in {hallmark: h.all.symbols.gmt}"
    description: Collections of gene sets by name; each is a file, or an ontology with its annotation.
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    default: {}
    additionalProperties:
      type: [string, object]
      minLength: 1
      additionalProperties: false
      required: [ontology, annotation]
      properties:
        ontology:
          description: An OBO file, such as go-basic.obo.
          $ref: "#/$defs/text"
        annotation:
          description: A GAF file, or a table of genes and terms.
          $ref: "#/$defs/text"
        exclude_evidence:
          description: GO evidence codes to leave out, such as IEA.
          $ref: "#/$defs/texts"
          default: []
  enrichment:
    description: How gene sets are tested.
    type: [object, array, string]
    shortFor: methods
    additionalProperties: false
    default: {}
    properties:
      methods:
        description: The tests to run.
        type: [array, string]
        shortFor: []
        default: [ora, camera]
        items:
          type: [string, object]
          shortFor: method
          additionalProperties: false
          required: [method]
          properties:
            method:
              description: The test.
              enum: [ora, camera, goseq, gsea, gage, fry]
            compare:
              description: How GAGE sets the samples of one group against those of the other.
              enum: [as.group, paired, unpaired]
              onlyFor: [gage]
              default: as.group
            pairs:
              description: The column that pairs the samples, for `compare` paired.
              $ref: "#/$defs/text"
              onlyFor: [gage]
      min_size:
        description: The fewest genes that a set may have, counted within the background.
        type: integer
        minimum: 1
        default: 10
      max_size:
        description: The most genes that a set may have, counted within the background.
        type: integer
        minimum: 1
        default: 500
      min_lfc:
        description: The absolute log2 fold change that a significant gene must exceed to count as a hit.
        type: number
        minimum: 0
        default: 0
      direction:
        description: Whether genes that go up and down are tested apart or together.
        enum: [separate, both]
        default: separate
      depletion:
        description: Whether sets with too few hits are tested too.
        type: boolean
        default: false
      background:
        description: The tested genes, or the annotated ones among them; `auto` is the latter where most have no annotation.
        enum: [auto, tested, annotated]
        default: auto
      correlation:
        description: camera's correlation between the genes of a set; a number, `estimated` or `moderated`.
        anyOf: [{type: number, minimum: 0, exclusiveMaximum: 1}, {enum: [moderated, estimated]}]
        default: moderated
  checks:
    description: Whether to run the checks of a result's trustworthiness.
    type: boolean
    default: true
  plots:
    description: What the plots of samples and genes show.
    type: object
    additionalProperties: false
    default: {}
    properties:
      values:
        description: The values behind PCA, distances and heatmaps.
        enum: [transformed, normalized, cpm, rpkm, tpm]
        default: transformed
      top:
        description: How many genes they use.
        type: integer
        minimum: 2
        default: 500
      rank_by:
        description: How those genes are chosen.
        enum: [variance, mean]
        default: variance
      clusters:
        description: The number of clusters to cut the tree of samples into.
        type: integer
        minimum: 2
      label_genes:
        description: How many of the top genes to label, or which, by id or symbol.
        type: [integer, array, string]
        shortFor: []
        minimum: 0
        items: {$ref: "#/$defs/gene"}
        default: 10
      figures:
        description: Which plots are also written as PDF and PNG.
        enum: [main, all]
        default: main
  matrices:
    description: The format of the genes x samples outputs.
    enum: [tsv, parquet, none]
    default: tsv
  analyses:
    description: Analyses by name; each is one model, fitted once, and its contrasts.
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/analysis"}

$defs:
  text: {type: string, minLength: 1}
  texts: {type: [array, string], shortFor: [], items: {$ref: "#/$defs/text"}, uniqueItems: true}
  gene: {type: [string, integer]}
  name: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$(?!\\n)", maxLength: 100}
  # A value of the sheet. YAML may have made a number, a truth value or a null of it.
  level: {type: [string, number, boolean, "null"]}

  analysis:
    title: a name of your choice, with `design` and `contrasts` indented below it
    type: object
    additionalProperties: false
    required: [design, contrasts]
    properties:
      design:
        description: An R-style formula, such as ~ batch + treatment.
        $ref: "#/$defs/text"
      contrasts:
        title: "names, each with its contrast, as in {effect: [column, level, reference]}, or a file"
        description: Contrasts by name, or a contrast file of nf-core/differentialabundance.
        type: [object, string]
        minProperties: 1
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/contrast"}
      subset:
        description: The samples to keep; for each column a value, a list of values, {min, max} or {not}.
        type: object
        propertyNames: {$ref: "#/$defs/text"}
        default: {}
        additionalProperties:
          type: [string, number, boolean, "null", array, object]
          items: {$ref: "#/$defs/level"}
          minItems: 1
          additionalProperties: false
          properties:
            min: {description: The lowest value to keep., type: number}
            max: {description: The highest value to keep., type: number}
            not:
              description: Values to leave out.
              type: [string, number, boolean, array]
              items: {$ref: "#/$defs/level"}
      exclude:
        description: Samples to leave out.
        type: [array, string]
        shortFor: []
        items: {$ref: "#/$defs/level"}
        default: []
      missing:
        description: "`drop` leaves out, and lists, samples that lack a value which the design needs."
        enum: [error, drop]
        default: error
      numeric:
        description: As at the top level, for this analysis.
        $ref: "#/$defs/texts"
        default: []
      categorical:
        description: As at the top level, for this analysis.
        $ref: "#/$defs/texts"
        default: []
      method:
        description: The test.
        type: [string, object]
        shortFor: method
        additionalProperties: false
        default: robust-ql
        properties:
          method: {enum: [robust-ql, edger-ql, deseq2, edger-lrt, edger-exact, voom, deseq1]}
          test:
            description: The test of a fold change. `drop` always gets the likelihood ratio.
            enum: [wald, lrt]
            onlyFor: [deseq2]
            default: wald
      filter:
        description: Which genes are tested. `auto` is edgeR's design-aware rule.
        type: [string, object]
        shortFor: method
        additionalProperties: false
        default: auto
        defaultByMethod: {deseq2: none, deseq1: none}
        properties:
          method: {enum: [auto, none, min_total, min_cpm]}
          min_total:
            description: The fewest reads that a gene needs over all samples.
            type: number
            minimum: 0
            onlyFor: [min_total]
          min_cpm:
            description: The counts per million that a gene must reach.
            type: number
            minimum: 0
            onlyFor: [min_cpm]
          min_samples:
            description: In how many samples it must reach them.
            type: integer
            minimum: 1
            onlyFor: [min_cpm]
            default: 1
      normalization:
        description: How libraries are made comparable.
        type: [string, object]
        shortFor: method
        additionalProperties: false
        default: tmm
        defaultByMethod: {robust-ql: centred-tmm, deseq2: ratio, deseq1: ratio}
        properties:
          method: {enum: [ratio, poscounts, tmm, centred-tmm, upper-quartile, median, total]}
          controls:
            description: Use these genes alone; a file, a pattern such as ERCC-*, or a list.
            $ref: "#/$defs/controls"
          reference:
            description: TMM's reference sample. If not given, the one whose upper quartile is nearest the mean.
            $ref: "#/$defs/text"
            onlyFor: [tmm, centred-tmm]
          trim:
            description: The share of genes that TMM trims from each end.
            type: [object, number]
            shortFor: log_ratio
            additionalProperties: false
            onlyFor: [tmm, centred-tmm]
            default: {}
            properties:
              log_ratio:
                description: By log ratio (M).
                type: number
                minimum: 0
                exclusiveMaximum: 0.5
                default: 0.3
              abundance:
                description: By mean log abundance (A).
                type: number
                minimum: 0
                exclusiveMaximum: 0.5
                default: 0.05
      dispersion:
        description: How dispersions are estimated. What is not given is as the method has it.
        type: [object, string]
        shortFor: use
        additionalProperties: false
        default: {}
        properties:
          use:
            description: Which estimate the test uses.
            enum: [common, trended, tagwise]
            onlyFor: [edger-lrt, edger-exact, deseq1]
          value:
            description: One stated dispersion for all genes, the square of the biological CV; 0 is Poisson.
            type: number
            minimum: 0
            onlyFor: [robust-ql, edger-ql, edger-lrt, edger-exact, deseq1]
          prior_df:
            description: The weight of the prior that tagwise dispersions are shrunk to.
            type: number
            minimum: 0
            onlyFor: [robust-ql, edger-ql, edger-lrt, edger-exact]
          trend:
            description: The form of the trend of dispersion on mean.
            enum: [parametric, local, mean, none]
            onlyFor: [deseq2, deseq1, robust-ql, edger-ql, edger-lrt, edger-exact]
            enumByMethod:
              deseq2: [parametric, local, mean]
              deseq1: [parametric, local, mean]
              robust-ql: [local, mean, none]
              edger-ql: [local, mean, none]
              edger-lrt: [local, mean, none]
              edger-exact: [local, mean, none]
          blind:
            description: Treat all samples as replicates, to explore data that has none.
            type: boolean
            onlyFor: [deseq1]
      correction:
        description: Estimates unwanted variation, and adds it to the model.
        type: [string, object]
        shortFor: method
        additionalProperties: false
        default: none
        properties:
          method: {enum: [none, ruvg, ruvs, ruvr, sva]}
          k:
            description: The number of factors, or `auto`.
            anyOf: [{type: integer, minimum: 0}, {enum: [auto]}]
            onlyFor: [ruvg, ruvs, ruvr, sva]
            default: auto
          controls:
            description: Genes that the design does not affect; a file, a pattern, a list or `empirical`.
            $ref: "#/$defs/controls"
            onlyFor: [ruvg, ruvs, ruvr, sva]
            defaultByMethod: {ruvg: empirical}
          replicates:
            description: The columns in which replicates are alike. Those of the design, if not given.
            $ref: "#/$defs/texts"
            onlyFor: [ruvs]
          calibrated:
            description: "`false` gives the R package's own procedure."
            type: boolean
            onlyFor: [ruvg, ruvs, ruvr, sva]
            default: true
      block:
        description: A column whose samples are correlated, such as repeated measures of a subject.
        $ref: "#/$defs/text"
        onlyFor: [voom]
      shrink:
        description: How log2FoldChangeShrunk is estimated.
        type: [string, object]
        shortFor: method
        additionalProperties: false
        default: apeglm
        properties:
          method: {enum: [apeglm, normal, none]}
      lfc_threshold:
        description: Tests whether the absolute log2 fold change exceeds this.
        type: number
        minimum: 0
        default: 0
      adjust:
        description: The correction for multiple testing.
        type: [string, object]
        shortFor: method
        additionalProperties: false
        default: bh
        defaultByMethod: {deseq2: independent-filtering}
        properties:
          method: {enum: [bh, independent-filtering, ihw]}
      transform:
        description: The values for plots and export.
        type: [string, object]
        shortFor: method
        additionalProperties: false
        default: vst
        properties:
          method: {enum: [vst, rlog, logcpm]}
          blind:
            description: Whether the transform ignores the design.
            type: boolean
            default: true

  controls: {type: [string, array], minLength: 1, minItems: 1, items: {$ref: "#/$defs/gene"}}

  contrast:
    type: [array, object, string] # a string names another contrast, within `difference`
    shortFor: compare
    additionalProperties: false
    properties:
      compare:
        description: "[column, level, reference]; positive means higher in the level."
        title: "[column, level, reference]"
        type: array
        minItems: 3
        maxItems: 3
        items: {$ref: "#/$defs/level"}
      slope:
        description: The change per unit of a numeric column.
        $ref: "#/$defs/text"
      difference:
        description: One contrast minus another, each named or written out; an interaction.
        title: two contrasts, as in [a, b]
        type: array
        minItems: 2
        maxItems: 2
        items:
          $ref: "#/$defs/contrast"
      drop:
        description: Any effect of these terms of the design.
        $ref: "#/$defs/texts"
        minItems: 1
      each:
        description: A column; expands to one contrast for each of its levels, or pairs of them.
        $ref: "#/$defs/text"
      against:
        description: With `each`; `pairs`, `rest` or a level.
        $ref: "#/$defs/level"
      weights:
        description: Weights of coefficients, which `countflow check` lists.
        type: object
        minProperties: 1
        propertyNames: {$ref: "#/$defs/text"}
        additionalProperties: {type: number}
      at:
        description: One value for each column that the effect interacts with.
        type: object
        minProperties: 1
        propertyNames: {$ref: "#/$defs/text"}
        additionalProperties: {$ref: "#/$defs/level"}
      average:
        description: Average over the columns that the effect interacts with and that `at` and `by` leave open.
        type: boolean
      by:
        description: A column; expands to one contrast at each of its levels.
        $ref: "#/$defs/text"
      lfc_threshold:
        description: Replaces the analysis's threshold.
        type: number
        minimum: 0
