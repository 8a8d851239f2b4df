# What `alzoo reproduce` runs for Odusami et al. 2022, and the page that it writes.
# docs/how-to/reproduce.md in alzoo's manual describes the format. Published values are copied digit for digit.

title: Odusami et al. (2022)
fixed: [head_init]
demographics: [target]

trainings:
  # Section 4: three tasks, each with Kaiming and with Xavier weights in the classifier.
  five_way_kaiming: {recipe: five_way, settings: {head_init: kaiming}, run: with_every_class}
  four_way_kaiming: {recipe: four_way, settings: {head_init: kaiming}, run: with_every_class}
  three_way_kaiming: {recipe: three_way, settings: {head_init: kaiming}, run: with_every_class}
  five_way_xavier: {recipe: five_way, settings: {head_init: xavier}, run: with_every_class}
  four_way_xavier: {recipe: four_way, settings: {head_init: xavier}, run: with_every_class}
  three_way_xavier: {recipe: three_way, settings: {head_init: xavier}, run: with_every_class}
  # Our choice, for a cohort that allows none of those.
  own_classes_kaiming: {settings: {head_init: kaiming}, run: as_fallback}
  own_classes_xavier: {settings: {head_init: xavier}, run: as_fallback}
  # Figure 6: with less regularisation.
  no_decay: {like_first: true, settings: {weight_decay: 0.0}}
  no_dropout: {like_first: true, settings: {weight_decay: 0.0, dropout: 0.0}}
# Table 5: four test samples, each of other subjects and with 20 slices of each class.
evaluations:
  five_way_samples: {of: five_way_kaiming/slices, parts: one_of_each_class, count: 4}
  four_way_samples: {of: four_way_kaiming/slices, parts: one_of_each_class, count: 4}
  three_way_samples: {of: three_way_kaiming/slices, parts: one_of_each_class, count: 4}
  own_classes_samples: {of: own_classes_kaiming/slices, parts: one_of_each_class, count: 4}

differences:
  Split: >-
    The paper divides slices at random between training and validation, so slices of one scan lie on both sides and its
    validation results leak. It tests on other people. alzoo uses one unit for both, so a split by participant compares
    with the paper's Tables 4 to 6, and --split slice with its Tables 2 and 3. With --split slice every result leaks.
  Slices: >-
    The paper trains on about 54 slices of each of 138 scans, and does not say where they lie. Its only mention of a
    plane, in a remark on a Grad-CAM map, is sagittal.
  Test set: >-
    The paper tests on 20 slices of each class, so its accuracy weighs the classes equally, as the recall in Table 6 does
    here. Every test participant counts here, except in Table 5.
  Epochs: The paper's tables stop at epoch 6 of 10, and it does not say which epoch's weights it tests.
  Network: No code was published. The classifier and the momentum are our reading of the text.
  Initialisation: >-
    With the paper's 1,536 features and at most five classes, the ranges of Kaiming's and Xavier's uniform weights
    differ by under 0.2%. A gap between their results therefore shows how much chance moves a training, and does not
    show that either is better.

sections:
  Scans:
    - table: scans
      label: The paper's section 3.1
      caption: The scans of each enrolment group that were trained or tested on. No task uses the paper's 25 of SMC.
      columns: [Scans, Participants]
      rows: |
        Class | Scans | Participants | Results
        CN    | 25    |              | cohort/CN/{column}
        EMCI  | 25    |              | cohort/EMCI/{column}
        LMCI  | 25    |              | cohort/LMCI/{column}
        MCI   | 13    |              | cohort/MCI/{column}
        AD    | 25    |              | cohort/AD/{column}
        *     |       |              | cohort/*/{column}

  Training:
    - table: table2
      label: The paper's Table 2
      caption: Kaiming initialisation, per slice. The published validation results leak.
      split: slice
      columns: &history
        Training accuracy (%): train_accuracy
        Validation accuracy (%): val_accuracy
        Training loss: train_loss
        Validation loss: val_loss
      rows: |
        Task        | Epoch | Training accuracy (%) | Validation accuracy (%) | Training loss | Validation loss | Results
        5 ways      | 1     | 54.93                 | 91.76                   | 1.09          | 0.32            | five_way_kaiming/history/1/{column}
        5 ways      | 2     | 87.99                 | 98.85                   | 0.33          | 0.08            | five_way_kaiming/history/2/{column}
        5 ways      | 3     | 96.11                 | 99.87                   | 0.14          | 0.02            | five_way_kaiming/history/3/{column}
        5 ways      | 4     | 97.97                 | 99.78                   | 0.08          | 0.01            | five_way_kaiming/history/4/{column}
        5 ways      | 5     | 98.97                 | 99.91                   | 0.06          | 0.01            | five_way_kaiming/history/5/{column}
        5 ways      | 6     | 99.60                 | 99.10                   | 0.04          | 0.09            | five_way_kaiming/history/6/{column}
        5 ways      | *     |                       |                         |               |                 | five_way_kaiming/history/*/{column}
        4 ways      | 1     | 50.59                 | 89.21                   | 1.17          | 0.49            | four_way_kaiming/history/1/{column}
        4 ways      | 2     | 86.86                 | 98.89                   | 0.42          | 0.12            | four_way_kaiming/history/2/{column}
        4 ways      | 3     | 95.68                 | 99.56                   | 0.17          | 0.04            | four_way_kaiming/history/3/{column}
        4 ways      | 4     | 96.99                 | 99.61                   | 0.10          | 0.02            | four_way_kaiming/history/4/{column}
        4 ways      | 5     | 97.91                 | 99.78                   | 0.07          | 0.01            | four_way_kaiming/history/5/{column}
        4 ways      | 6     | 99.30                 | 98.90                   | 0.05          | 0.16            | four_way_kaiming/history/6/{column}
        4 ways      | *     |                       |                         |               |                 | four_way_kaiming/history/*/{column}
        3 ways      | 1     | 68.26                 | 93.15                   | 0.76          | 0.25            | three_way_kaiming/history/1/{column}
        3 ways      | 2     | 89.92                 | 99.26                   | 0.28          | 0.07            | three_way_kaiming/history/2/{column}
        3 ways      | 3     | 95.36                 | 99.78                   | 0.14          | 0.03            | three_way_kaiming/history/3/{column}
        3 ways      | 4     | 97.17                 | 99.85                   | 0.09          | 0.01            | three_way_kaiming/history/4/{column}
        3 ways      | 5     | 97.90                 | 99.93                   | 0.07          | 0.01            | three_way_kaiming/history/5/{column}
        3 ways      | 6     | 98.50                 | 98.70                   | 0.04          | 0.16            | three_way_kaiming/history/6/{column}
        3 ways      | *     |                       |                         |               |                 | three_way_kaiming/history/*/{column}
        Own classes | *     |                       |                         |               |                 | own_classes_kaiming/history/*/{column}
    - table: table3
      label: The paper's Table 3
      caption: Xavier initialisation, per slice. The published validation results leak.
      split: slice
      columns: *history
      rows: |
        Task        | Epoch | Training accuracy (%) | Validation accuracy (%) | Training loss | Validation loss | Results
        5 ways      | 1     | 51.20                 | 81.68                   | 1.22          | 0.67            | five_way_xavier/history/1/{column}
        5 ways      | 2     | 81.22                 | 96.54                   | 0.59          | 0.22            | five_way_xavier/history/2/{column}
        5 ways      | 3     | 93.53                 | 99.07                   | 0.25          | 0.08            | five_way_xavier/history/3/{column}
        5 ways      | 4     | 97.32                 | 99.51                   | 0.13          | 0.04            | five_way_xavier/history/4/{column}
        5 ways      | 5     | 98.61                 | 99.69                   | 0.08          | 0.02            | five_way_xavier/history/5/{column}
        5 ways      | 6     | 99.30                 | 99.73                   | 0.05          | 0.02            | five_way_xavier/history/6/{column}
        5 ways      | *     |                       |                         |               |                 | five_way_xavier/history/*/{column}
        4 ways      | 1     | 44.88                 | 78.63                   | 1.25          | 0.77            | four_way_xavier/history/1/{column}
        4 ways      | 2     | 79.29                 | 95.08                   | 0.64          | 0.28            | four_way_xavier/history/2/{column}
        4 ways      | 3     | 92.96                 | 99.34                   | 0.28          | 0.09            | four_way_xavier/history/3/{column}
        4 ways      | 4     | 96.75                 | 99.83                   | 0.14          | 0.04            | four_way_xavier/history/4/{column}
        4 ways      | 5     | 98.29                 | 99.94                   | 0.09          | 0.02            | four_way_xavier/history/5/{column}
        4 ways      | 6     | 98.84                 | 99.98                   | 0.06          | 0.01            | four_way_xavier/history/6/{column}
        4 ways      | *     |                       |                         |               |                 | four_way_xavier/history/*/{column}
        3 ways      | 1     | 62.12                 | 86.16                   | 0.85          | 0.39            | three_way_xavier/history/1/{column}
        3 ways      | 2     | 85.56                 | 96.35                   | 0.40          | 0.15            | three_way_xavier/history/2/{column}
        3 ways      | 3     | 93.26                 | 99.18                   | 0.22          | 0.07            | three_way_xavier/history/3/{column}
        3 ways      | 4     | 96.63                 | 99.85                   | 0.13          | 0.03            | three_way_xavier/history/4/{column}
        3 ways      | 5     | 97.33                 | 99.78                   | 0.09          | 0.02            | three_way_xavier/history/5/{column}
        3 ways      | 6     | 98.31                 | 99.85                   | 0.07          | 0.01            | three_way_xavier/history/6/{column}
        3 ways      | *     |                       |                         |               |                 | three_way_xavier/history/*/{column}
        Own classes | *     |                       |                         |               |                 | own_classes_xavier/history/*/{column}
    - figure: regularisation
      label: As the paper's Figure 6
      caption: >-
        Training (dashed) and validation (solid) in the first task that ran, with Kaiming initialisation. The paper finds
        the least overfitting with both dropout and weight decay.
      kind: history
      of: {Neither: no_dropout, Dropout alone: no_decay, Dropout and decay: first}

  Tests:
    - table: table4
      label: The paper's Table 4
      caption: >-
        Test accuracy and cross-entropy loss. The paper's section 5 quotes this table as 95.83% for four ways and 100%
        for three, with Kaiming weights.
      split: participant
      published_as: Published, per slice
      sources: &units {"This cohort, per slice": slices, "This cohort, per scan": ""}
      columns: {Accuracy (%): accuracy, Loss: log_loss}
      rows: |
        Initialisation | Task        | Accuracy (%) | Loss | Results
        Kaiming        | 5 ways      | 98.86        | 0.05 | five_way_kaiming/{source}/{column}
        Kaiming        | 4 ways      | 93.06        | 0.14 | four_way_kaiming/{source}/{column}
        Kaiming        | 3 ways      | 98.21        | 0.06 | three_way_kaiming/{source}/{column}
        Kaiming        | Own classes |              |      | own_classes_kaiming/{source}/{column}
        Xavier         | 5 ways      | 87.50        | 0.43 | five_way_xavier/{source}/{column}
        Xavier         | 4 ways      | 88.89        | 0.24 | four_way_xavier/{source}/{column}
        Xavier         | 3 ways      | 96.21        | 0.04 | three_way_xavier/{source}/{column}
        Xavier         | Own classes |              |      | own_classes_xavier/{source}/{column}
    - table: table5
      label: The paper's Table 5
      caption: >-
        Accuracy per slice, with Kaiming initialisation. Each sample here has one scan of every class, and no participant
        is in two samples.
      needs: four test participants of every class of each task
      split: participant
      columns:
        Sample 1 (%): 1/accuracy
        Sample 2 (%): 2/accuracy
        Sample 3 (%): 3/accuracy
        Sample 4 (%): 4/accuracy
        Standard deviation (%): accuracy/sd
      rows: |
        Task        | Sample 1 (%) | Sample 2 (%) | Sample 3 (%) | Sample 4 (%) | Standard deviation (%) | Results
        5 ways      | 98.86        | 98.07        | 98.98        | 98.90        | 0.42                   | five_way_samples/{column}
        4 ways      | 93.06        | 93.02        | 94.10        | 93.20        | 0.50                   | four_way_samples/{column}
        3 ways      | 98.21        | 98.40        | 98.04        | 99.01        | 0.42                   | three_way_samples/{column}
        Own classes |              |              |              |              |                        | own_classes_samples/{column}
    - table: table6
      label: The paper's Table 6
      caption: >-
        Kaiming initialisation. Precision and recall are means over the classes, or of two classes the second's. For four
        ways the paper's section 4 gives 89.61% and 88.89% instead.
      split: participant
      published_as: Published, per slice
      sources: *units
      columns: {Accuracy (%): accuracy, Precision (%): precision, Recall (%): sensitivity}
      rows: |
        Task        | Accuracy (%) | Precision (%) | Recall (%) | Results
        5 ways      | 98.86        | 98.94         | 98.89      | five_way_kaiming/{source}/{column}
        4 ways      | 93.06        | 94.56         | 93.05      | four_way_kaiming/{source}/{column}
        3 ways      | 98.21        | 98.14         | 98.14      | three_way_kaiming/{source}/{column}
        Own classes |              |               |            | own_classes_kaiming/{source}/{column}

  Results by class:
    - figure: confusion
      label: As the paper's Figure 7
      caption: Test slices, with Kaiming initialisation.
      kind: confusion_and_roc
      of: &tasks
        5 ways: five_way_kaiming/slices
        4 ways: four_way_kaiming/slices
        3 ways: three_way_kaiming/slices
        Own classes: own_classes_kaiming/slices
    - table: by_class
      label: As the paper's Figure 8
      caption: >-
        Each class against the rest, per slice, with Kaiming initialisation. The published values are those that the
        paper's section 5 quotes.
      split: participant
      columns: {Precision (%): precision, Recall (%): sensitivity, F1 (%): f1}
      rows: |
        Task        | Class | Precision (%) | Recall (%) | F1 (%) | Results
        5 ways      | EMCI  | 95            | 100        |        | five_way_kaiming/slices/per_class/EMCI/{column}
        5 ways      | LMCI  | 100           | 94         |        | five_way_kaiming/slices/per_class/LMCI/{column}
        5 ways      | MCI   | 94            |            |        | five_way_kaiming/slices/per_class/MCI/{column}
        5 ways      | *     |               |            |        | five_way_kaiming/slices/per_class/*/{column}
        4 ways      | EMCI  | 73            |            |        | four_way_kaiming/slices/per_class/EMCI/{column}
        4 ways      | LMCI  | 86            |            |        | four_way_kaiming/slices/per_class/LMCI/{column}
        4 ways      | *     |               |            |        | four_way_kaiming/slices/per_class/*/{column}
        3 ways      | MCI   | 94            |            |        | three_way_kaiming/slices/per_class/MCI/{column}
        3 ways      | *     |               |            |        | three_way_kaiming/slices/per_class/*/{column}
        Own classes | *     |               |            |        | own_classes_kaiming/slices/per_class/*/{column}
    - figure: tsne
      label: As the paper's Figure 9
      caption: >-
        t-SNE of the output layer for test slices, by true class. Slices of one scan may lie together whatever was
        learnt, and distances between clusters mean little.
      kind: tsne
      of: *tasks

  Grad-CAM:
    - {figure: grad_cam, label: As the paper's Figures 10 to 14, kind: maps, of: first}
