# The numbers that the three papers print, digit for digit. An empty cell is one that the paper does not give.

yee2021:
  # Table 1. Age is in years.
  demographics: |
    Dataset | Subgroup | Participants | Scans | F/M     | Age
    ADNI    | sNC      | 423          | 1868  | 197/226 | 76.25±6.22
    ADNI    | uNC      | 60           | 234   | 37/23   | 78.12±4.89
    ADNI    | sMCI     | 535          | 2195  | 315/220 | 74.58±7.73
    ADNI    | pNC      | 24           | 118   | 11/13   | 77.27±4.23
    ADNI    | pMCI     | 321          | 1028  | 188/133 | 75.43±7.20
    ADNI    | eDAT     | 293          | 750   | 171/122 | 76.69±6.87
    ADNI    | sDAT     | 330          | 975   | 182/148 | 75.69±7.80
    AIBL    | sNC      | 319          | 621   | 140/179 | 73.45±6.69
    AIBL    | uNC      | 15           | 26    | 8/7     | 72.73±7.48
    AIBL    | sMCI     | 70           | 100   | 37/33   | 75.97±7.09
    AIBL    | pNC      | 5            | 9     | 4/1     | 73.22±4.97
    AIBL    | pMCI     | 21           | 27    | 11/10   | 77.78±6.57
    AIBL    | eDAT     | 20           | 31    | 10/10   | 79.45±6.30
    AIBL    | sDAT     | 72           | 102   | 30/42   | 73.79±8.17
    OASIS   | sNC      | 550          | 1262  | 210/340 | 67.15±9.25
    OASIS   | uNC      | 180          | 367   | 91/89   | 74.39±8.08
    OASIS   | sMCI     | 56           | 62    | 26/30   | 74.78±6.60
    OASIS   | pNC      | 40           | 65    | 20/20   | 76.70±7.42
    OASIS   | pMCI     | 92           | 110   | 53/39   | 75.36±7.15
    OASIS   | eDAT     | 27           | 28    | 20/7    | 76.19±8.54
    OASIS   | sDAT     | 55           | 59    | 24/31   | 74.14±9.21
    MIRIAD  | sNC      | 23           | 243   | 12/11   | 69.86±6.94
    MIRIAD  | sDAT     | 46           | 465   | 19/27   | 69.56±6.86
  # Table 2. "Our method" is theirs.
  cross_validation: |
    Study                 | NC/DAT subjects | AUC   | Accuracy (%) | Sensitivity (%) | Specificity (%) | Evaluation scheme
    Beheshti et al., 2015 | 130/130         | 0.953 | 89.7         | 87.7            | 91.6            | 10-fold CV
    Min et al., 2014      | 128/97          | 0.868 | 91.6         | 88.6            | 93.9            | 10-fold CV
    Liu et al., 2015      | 128/97          | 0.958 | 92.5         | 92.9            | 88.3            | 10-fold CV
    Wee et al., 2013      | 200/198         | 0.974 | 92.4         | 90.4            | 94.3            | 10-fold CV
    Cheng and Liu, 2017   | 100/93          | 0.910 | 85.5         | 83.9            | 90.0            | 10-fold CV
    Cheng et al., 2017    | 229/199         | 0.923 | 87.2         | 86.4            | 85.9            | 10-fold CV
    Lian et al., 2018     | 429/358         | 0.951 | 90.3         | 82.4            | 96.5            | Single split
    Liu et al., 2018      | 429/358         | 0.959 | 91.1         | 88.1            | 93.5            | Single split
    Wegmayr et al., 2018  | –/–             | –     | 86.0         | –               | –               | Single split
    Wen et al., 2019      | 100/100         | –     | 89.0         | –               | –               | Held-out
    Our method            | 423/330         | 0.945 | 88.1         | 88.3            | 88.1            | 5-fold CV
  # Table 3.
  independent: |
    Subgroup                  | ADNI  | AIBL  | OASIS | MIRIAD
    sNC                       |       | 90.2% | 95.6% | 94.7%
    uNC                       | 70.1% | 84.6% | 77.1% |
    sMCI                      | 68.5% | 60.0% | 51.6% |
    pNC                       | 29.7% | 77.8% | 49.2% |
    pMCI                      | 71.7% | 70.4% | 70.9% |
    eDAT                      | 89.1% | 93.5% | 89.3% |
    sDAT                      |       | 91.2% | 88.1% | 96.8%
    Overall balanced accuracy | 72.3% | 86.8% | 80.7% | 95.7%
    Overall specificity       | 68.7% | 85.9% | 89.9% | 94.7%
    Overall sensitivity       | 75.9% | 87.6% | 71.4% | 96.8%
  # Table 4: balanced accuracy in percent.
  contrasts: |
    Study                                  | sNC v sDAT, AIBL | sNC v sDAT, OASIS | sMCI v pMCI, ADNI | sMCI v pMCI, AIBL | sMCI v pMCI, OASIS
    Wen et al., 2019, 3D subject-level CNN | 86.0             | 68.0              | 73.0              | 50.0              | –
    Wen et al., 2019, 3D ROI-based CNN     | 84.0             | 69.0              | 74.0              | 60.0              | –
    Wen et al., 2019, SVM                  | 88.0             | 70.0              | 75.0              | 60.0              | –
    Cuingnet et al., 2011                  | –                | –                 | 65.5              | –                 | –
    Chupin et al., 2009                    | –                | –                 | 62.5              | –                 | –
    Cho et al., 2012                       | –                | –                 | 69.5              | –                 | –
    Our method                             | 90.7             | 91.9              | 70.1              | 65.2              | 61.3
  # Results: the 7,902 independent images together.
  pooled: |
    Measure     | Value
    accuracy    | 79.5%
    specificity | 79.5%
    sensitivity | 79.7%
  # Results.
  mean_scores: |
    Subgroup | Cross-validation | Independent tests
    sNC      | 0.19             | 0.18
    sDAT     | 0.83             | 0.85
  # Results: participants of MIRIAD.
  consistency: |
    Class | always_right | sometimes_right | never_right
    NC    | 21           | 1               | 1
    DAT   | 44           | 1               | 1

solano2021:
  # Table 1.
  images: |
    Class | Scans
    CN    | 1520
    SMC   | 186
    EMCI  | 1222
    MCI   | 1274
    LMCI  | 636
    AD    | 718
  # Table 2: mean (lowest to highest) of 16 evaluations. The paper heads precision "Specificity (Precision)".
  evaluations: |
    Class            | precision           | sensitivity         | f1                  | support
    CN               | 0.92 (0.89 to 0.94) | 0.93 (0.89 to 0.95) | 0.92 (0.89 to 0.94) | 380 (350 to 411)
    EMCI             | 0.94 (0.92 to 0.95) | 0.90 (0.87 to 0.92) | 0.92 (0.90 to 0.93) | 305.5 (290 to 322)
    MCI              | 0.98 (0.96 to 1.00) | 0.85 (0.80 to 0.89) | 0.91 (0.89 to 0.93) | 318.5 (301 to 343)
    LMCI             | 0.94 (0.90 to 0.99) | 0.51 (0.42 to 0.55) | 0.66 (0.58 to 0.69) | 159 (145 to 182)
    AD               | 0.59 (0.52 to 0.63) | 0.99 (0.98 to 0.99) | 0.73 (0.68 to 0.77) | 179.5 (163 to 201)
    Macro average    | 0.87 (0.85 to 0.88) | 0.83 (0.81 to 0.85) | 0.83 (0.80 to 0.85) | 1342.5 (1342 to 1343)
    Weighted average | 0.89 (0.88 to 0.90) | 0.86 (0.84 to 0.88) | 0.86 (0.84 to 0.88) | 1342.5 (1342 to 1343)
  # Table 2's last rows, and the abstract's AUC.
  overall: |
    Measure    | Value
    accuracy   | 0.86 (0.84 to 0.88)
    auc_labels | 0.91
  # Section 5: the evaluations of Figure 5.
  ranked: |
    Evaluation | accuracy
    Worst      | 0.84
    Median     | 0.86
    Best       | 0.88

odusami2022:
  # Table 2. Accuracy is in percent here and below.
  kaiming: |
    Task   | Epoch | train_accuracy | val_accuracy | train_loss | val_loss
    5 ways | 1     | 54.93          | 91.76        | 1.09       | 0.32
    5 ways | 2     | 87.99          | 98.85        | 0.33       | 0.08
    5 ways | 3     | 96.11          | 99.87        | 0.14       | 0.02
    5 ways | 4     | 97.97          | 99.78        | 0.08       | 0.01
    5 ways | 5     | 98.97          | 99.91        | 0.06       | 0.01
    5 ways | 6     | 99.60          | 99.10        | 0.04       | 0.09
    4 ways | 1     | 50.59          | 89.21        | 1.17       | 0.49
    4 ways | 2     | 86.86          | 98.89        | 0.42       | 0.12
    4 ways | 3     | 95.68          | 99.56        | 0.17       | 0.04
    4 ways | 4     | 96.99          | 99.61        | 0.10       | 0.02
    4 ways | 5     | 97.91          | 99.78        | 0.07       | 0.01
    4 ways | 6     | 99.30          | 98.90        | 0.05       | 0.16
    3 ways | 1     | 68.26          | 93.15        | 0.76       | 0.25
    3 ways | 2     | 89.92          | 99.26        | 0.28       | 0.07
    3 ways | 3     | 95.36          | 99.78        | 0.14       | 0.03
    3 ways | 4     | 97.17          | 99.85        | 0.09       | 0.01
    3 ways | 5     | 97.90          | 99.93        | 0.07       | 0.01
    3 ways | 6     | 98.50          | 98.70        | 0.04       | 0.16
  # Table 3.
  xavier: |
    Task   | Epoch | train_accuracy | val_accuracy | train_loss | val_loss
    5 ways | 1     | 51.20          | 81.68        | 1.22       | 0.67
    5 ways | 2     | 81.22          | 96.54        | 0.59       | 0.22
    5 ways | 3     | 93.53          | 99.07        | 0.25       | 0.08
    5 ways | 4     | 97.32          | 99.51        | 0.13       | 0.04
    5 ways | 5     | 98.61          | 99.69        | 0.08       | 0.02
    5 ways | 6     | 99.30          | 99.73        | 0.05       | 0.02
    4 ways | 1     | 44.88          | 78.63        | 1.25       | 0.77
    4 ways | 2     | 79.29          | 95.08        | 0.64       | 0.28
    4 ways | 3     | 92.96          | 99.34        | 0.28       | 0.09
    4 ways | 4     | 96.75          | 99.83        | 0.14       | 0.04
    4 ways | 5     | 98.29          | 99.94        | 0.09       | 0.02
    4 ways | 6     | 98.84          | 99.98        | 0.06       | 0.01
    3 ways | 1     | 62.12          | 86.16        | 0.85       | 0.39
    3 ways | 2     | 85.56          | 96.35        | 0.40       | 0.15
    3 ways | 3     | 93.26          | 99.18        | 0.22       | 0.07
    3 ways | 4     | 96.63          | 99.85        | 0.13       | 0.03
    3 ways | 5     | 97.33          | 99.78        | 0.09       | 0.02
    3 ways | 6     | 98.31          | 99.85        | 0.07       | 0.01
  # Table 4.
  test: |
    Initialisation | Task   | accuracy | log_loss
    Kaiming        | 5 ways | 98.86    | 0.05
    Kaiming        | 4 ways | 93.06    | 0.14
    Kaiming        | 3 ways | 98.21    | 0.06
    Xavier         | 5 ways | 87.50    | 0.43
    Xavier         | 4 ways | 88.89    | 0.24
    Xavier         | 3 ways | 96.21    | 0.04
  # Table 5.
  samples: |
    Task   | 1     | 2     | 3     | 4     | Standard deviation
    5 ways | 98.86 | 98.07 | 98.98 | 98.90 | 0.42
    4 ways | 93.06 | 93.02 | 94.10 | 93.20 | 0.50
    3 ways | 98.21 | 98.40 | 98.04 | 99.01 | 0.42
  # Table 6: their own rows.
  comparison: |
    Task   | accuracy | precision | sensitivity
    5 ways | 98.86    | 98.94     | 98.89
    4 ways | 93.06    | 94.56     | 93.05
    3 ways | 98.21    | 98.14     | 98.14
  # Table 6: the other studies.
  others: |
    Authors                     | Methodology            | Multiclass                 | Accuracy (%) | Precision (%) | Recall (%)
    Ramzan et al., (2019)       | Resnet 18 (Finetuning) | 5 ways AD/CN/EMCI/LMCI/MCI | 97.88        | 98.10         | 97.89
    Parmar et al., (2020)       | 3D CNN                 | 4 ways AD/CN/EMCI/LMCI     | 93.00        | 93.18         | -
    Puete-Castro et al., (2020) | Resnet18 and SVM       | 3 ways AD/CN/MCI           | 78.72        | 68.96         | 58.66
  # Section 5: the values of Figure 8 that the text quotes.
  classes: |
    Task   | Class | precision | sensitivity
    5 ways | EMCI  | 95        | 100
    5 ways | LMCI  | 100       | 94
    5 ways | MCI   | 94        |
    4 ways | EMCI  | 73        |
    4 ways | LMCI  | 86        |
    3 ways | MCI   | 94        |
