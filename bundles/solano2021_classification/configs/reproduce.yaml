# What `alzoo reproduce` runs for this paper, and the page that it writes.
# docs/how-to/reproduce.md in alzoo's manual describes the format. Published values are copied digit for digit.

title: "Solano-Rojas and Villal\u00f3n-Fonseca (2021)"
demographics: [target]

# Section 5: six classes for 50 epochs, and then five without significant memory concern (SMC).
trainings:
  main: {}
  six_classes: {recipe: six_classes, run: with_every_class}
# Section 5: "we divided the entire dataset into four parts", four times. The training images are among them.
evaluations:
  every_scan: {of: main, scans: all, parts: random, count: 4, rounds: 4}

differences:
  Evaluation: >-
    The paper's 16 evaluations score quarters of all its images, three in four of which were trained on. Its accuracy of
    0.86 is therefore not a test score. Only the held-out results here say how the network does on unseen scans.
  Split: The paper splits by image, so one person's scans can lie on both sides.
  Measures: >-
    What the paper calls specificity is precision. The authors' code computes the area under the ROC curve (AUC) from
    predicted classes, not from probabilities.
  Code and text: >-
    The authors' code and their text differ in the scaling of intensities and in the epoch at which the learning rate
    drops. The bundle's defaults follow the text.
  Epoch 80: The paper's Figure 4 shows the unfinished network at epoch 80. That network is not kept here.

sections:
  Scans:
    - table: table1
      label: The paper's Table 1
      caption: The scans of each enrolment group that were trained or tested on.
      columns: [Scans, Participants]
      rows: |
        Class | Scans | Participants | Results
        CN    | 1520  |              | cohort/CN/{column}
        SMC   | 186   |              | cohort/SMC/{column}
        EMCI  | 1222  |              | cohort/EMCI/{column}
        MCI   | 1274  |              | cohort/MCI/{column}
        LMCI  | 636   |              | cohort/LMCI/{column}
        AD    | 718   |              | cohort/AD/{column}
        *     |       |              | cohort/*/{column}

  Results:
    - >-
      As in the paper, all scans are divided into quarters four times, which gives 16 evaluations. They include the
      training images, so they overstate the performance on new scans. The paper has no held-out result.
    - table: table2
      label: The paper's Table 2
      caption: >-
        Each class against the rest. The 16 evaluations, published and here, are given as their mean (range). The paper
        heads precision "Specificity (Precision)".
      split: image
      published_as: Published, with training images
      sources: &sources {"This cohort, with training images": every_scan, "This cohort, held out": main}
      columns: {Precision: precision, Recall: sensitivity, F1: f1, Scans: n_scans}
      rows: |
        Class            | Precision           | Recall              | F1                  | Scans                 | Results
        CN               | 0.92 (0.89 to 0.94) | 0.93 (0.89 to 0.95) | 0.92 (0.89 to 0.94) | 380 (350 to 411)      | {source}/per_class/CN/{column}
        EMCI             | 0.94 (0.92 to 0.95) | 0.90 (0.87 to 0.92) | 0.92 (0.90 to 0.93) | 305.5 (290 to 322)    | {source}/per_class/EMCI/{column}
        MCI              | 0.98 (0.96 to 1.00) | 0.85 (0.80 to 0.89) | 0.91 (0.89 to 0.93) | 318.5 (301 to 343)    | {source}/per_class/MCI/{column}
        LMCI             | 0.94 (0.90 to 0.99) | 0.51 (0.42 to 0.55) | 0.66 (0.58 to 0.69) | 159 (145 to 182)      | {source}/per_class/LMCI/{column}
        AD               | 0.59 (0.52 to 0.63) | 0.99 (0.98 to 0.99) | 0.73 (0.68 to 0.77) | 179.5 (163 to 201)    | {source}/per_class/AD/{column}
        *                |                     |                     |                     |                       | {source}/per_class/*/{column}
        Macro average    | 0.87 (0.85 to 0.88) | 0.83 (0.81 to 0.85) | 0.83 (0.80 to 0.85) | 1342.5 (1342 to 1343) | {source}/macro/{column}
        Weighted average | 0.89 (0.88 to 0.90) | 0.86 (0.84 to 0.88) | 0.86 (0.84 to 0.88) | 1342.5 (1342 to 1343) | {source}/weighted/{column}
    - table: table2_overall
      label: The paper's Table 2, last rows
      caption: >-
        Micro-averaged precision and recall equal the accuracy. The AUCs are micro-averaged, and the published one is
        from the abstract.
      split: image
      published_as: Published, with training images
      sources: *sources
      columns: {Accuracy: accuracy, AUC of predicted classes: auc_of_predictions, AUC of probabilities: auc_micro}
      rows: |
        Class | Accuracy            | AUC of predicted classes | AUC of probabilities | Results
        All   | 0.86 (0.84 to 0.88) | 0.91                     |                      | {source}/{column}
    - figure: held_out
      caption: The test scans alone, for which the paper has no figure.
      kind: confusion_and_roc
      of: {Held out: main}

  The worst, median and best evaluation:
    - table: worst_median_best
      label: The paper's section 5
      caption: Accuracy in the evaluations of the paper's Figure 5.
      split: image
      published_as: Published, with training images
      sources: {"This cohort, with training images": every_scan}
      columns: {Worst: worst, Median: median, Best: best}
      rows: |
        Measure  | Worst | Median | Best | Results
        Accuracy | 0.84  | 0.86   | 0.88 | {source}/{column}/accuracy
    - figure: worst_median_best
      label: As the paper's Figure 5
      caption: These evaluations include training images.
      kind: confusion_and_roc
      of:
        Worst, with training images: every_scan/worst
        Median, with training images: every_scan/median
        Best, with training images: every_scan/best

  Six classes:
    - figure: six_classes
      label: As the paper's Figure 3
      caption: Test scans. The paper's network never predicted SMC after 50 epochs, and the authors dropped that class.
      kind: confusion_and_roc
      of: {"Six classes, held out": six_classes}

  Attention maps:
    - The paper finds attention on atrophy, and sometimes on the skull or outside the head.
    - {figure: guided_grad_cam, label: As the paper's Figures 6 and 7, kind: maps, of: main, classes: [AD, DAT, CN, NC]}
