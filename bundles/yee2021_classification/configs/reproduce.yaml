# What `alzoo reproduce` runs for Yee et al. 2021, and the page that it writes.
# docs/how-to/reproduce.md in alzoo's manual describes the format. Published values are copied digit for digit.

title: Yee et al. (2021)

# The paper's name for each data set, with the spellings that mean it. Its OASIS is OASIS-3, so OASIS-1 and OASIS-2 keep
# their own names and get no published values.
datasets:
  ADNI: 'adni[\W_]*(\d|go)?'
  AIBL: aibl
  OASIS: 'oasis[\W_]*3?'
  MIRIAD: miriad
demographics: [dataset, subgroup]

# "Experiments": five folds on ADNI's stable subgroups. Their ensemble then scores everyone else.
trainings:
  cross_validation: {dataset: ADNI}
evaluations:
  folds: {of: cross_validation, parts: folds} # the paper reports the mean over its five test partitions
  independent: {of: cross_validation, scans: unseen}
  progressive: {of: independent, where: {subgroup: pMCI}}

differences:
  Data: >-
    The paper cross-validates on 753 participants of ADNI, and tests on 7,902 other images from ADNI, AIBL, OASIS-3 and
    MIRIAD. It has no rule for people whose diagnosis goes back a stage, and they are left out here.
  Alignment: The paper finds the pose of the head with FreeSurfer and FSL FLIRT. alzoo uses its own rigid alignment.
  Training: The paper does not give its batch size, the slope of its leaky ReLU, or the measure that picks the best epoch.

sections:
  Participants:
    - table: table1
      label: The paper's Table 1
      caption: The scans that were trained or tested on. Sex is counted by participant, and age is averaged over scans.
      columns: [Participants, Scans, Female, Male, "Age in years, mean (SD)"]
      rows: |
        Data set | Subgroup | Participants | Scans | Female | Male | Age in years, mean (SD) | Results
        ADNI     | sNC      | 423          | 1868  | 197    | 226  | 76.25 (6.22)            | cohort/ADNI/sNC/{column}
        ADNI     | uNC      | 60           | 234   | 37     | 23   | 78.12 (4.89)            | cohort/ADNI/uNC/{column}
        ADNI     | sMCI     | 535          | 2195  | 315    | 220  | 74.58 (7.73)            | cohort/ADNI/sMCI/{column}
        ADNI     | pNC      | 24           | 118   | 11     | 13   | 77.27 (4.23)            | cohort/ADNI/pNC/{column}
        ADNI     | pMCI     | 321          | 1028  | 188    | 133  | 75.43 (7.20)            | cohort/ADNI/pMCI/{column}
        ADNI     | eDAT     | 293          | 750   | 171    | 122  | 76.69 (6.87)            | cohort/ADNI/eDAT/{column}
        ADNI     | sDAT     | 330          | 975   | 182    | 148  | 75.69 (7.80)            | cohort/ADNI/sDAT/{column}
        AIBL     | sNC      | 319          | 621   | 140    | 179  | 73.45 (6.69)            | cohort/AIBL/sNC/{column}
        AIBL     | uNC      | 15           | 26    | 8      | 7    | 72.73 (7.48)            | cohort/AIBL/uNC/{column}
        AIBL     | sMCI     | 70           | 100   | 37     | 33   | 75.97 (7.09)            | cohort/AIBL/sMCI/{column}
        AIBL     | pNC      | 5            | 9     | 4      | 1    | 73.22 (4.97)            | cohort/AIBL/pNC/{column}
        AIBL     | pMCI     | 21           | 27    | 11     | 10   | 77.78 (6.57)            | cohort/AIBL/pMCI/{column}
        AIBL     | eDAT     | 20           | 31    | 10     | 10   | 79.45 (6.30)            | cohort/AIBL/eDAT/{column}
        AIBL     | sDAT     | 72           | 102   | 30     | 42   | 73.79 (8.17)            | cohort/AIBL/sDAT/{column}
        OASIS    | sNC      | 550          | 1262  | 210    | 340  | 67.15 (9.25)            | cohort/OASIS/sNC/{column}
        OASIS    | uNC      | 180          | 367   | 91     | 89   | 74.39 (8.08)            | cohort/OASIS/uNC/{column}
        OASIS    | sMCI     | 56           | 62    | 26     | 30   | 74.78 (6.60)            | cohort/OASIS/sMCI/{column}
        OASIS    | pNC      | 40           | 65    | 20     | 20   | 76.70 (7.42)            | cohort/OASIS/pNC/{column}
        OASIS    | pMCI     | 92           | 110   | 53     | 39   | 75.36 (7.15)            | cohort/OASIS/pMCI/{column}
        OASIS    | eDAT     | 27           | 28    | 20     | 7    | 76.19 (8.54)            | cohort/OASIS/eDAT/{column}
        OASIS    | sDAT     | 55           | 59    | 24     | 31   | 74.14 (9.21)            | cohort/OASIS/sDAT/{column}
        MIRIAD   | sNC      | 23           | 243   | 12     | 11   | 69.86 (6.94)            | cohort/MIRIAD/sNC/{column}
        MIRIAD   | sDAT     | 46           | 465   | 19     | 27   | 69.56 (6.86)            | cohort/MIRIAD/sDAT/{column}
        *        | *        |              |       |        |      |                         | cohort/*/*/{column}

  Cross-validation:
    - table: table2
      label: The paper's Table 2
      caption: >-
        Stable normal controls (sNC) against stable dementia of the Alzheimer's type (sDAT). Each scan is scored by the
        fold that held its participant out. The published values are means over the folds.
      split: participant
      sources: {"This cohort, mean (range) of the folds": folds, "This cohort, folds pooled": cross_validation}
      columns: {AUC: auc, Accuracy (%): accuracy, Sensitivity (%): sensitivity, Specificity (%): specificity}
      rows: |
        Task     | AUC   | Accuracy (%) | Sensitivity (%) | Specificity (%) | Results
        NC v DAT | 0.945 | 88.1         | 88.3            | 88.1            | {source}/{column}

  Independent tests:
    - table: table3
      label: The paper's Table 3
      caption: Accuracy of the folds' ensemble by subgroup, on participants who have no part in the cross-validation.
      needs: scans of ADNI's other subgroups, and of AIBL, OASIS-3 and MIRIAD
      split: participant
      columns: &datasets {ADNI (%): ADNI, AIBL (%): AIBL, OASIS (%): OASIS, MIRIAD (%): MIRIAD, "* (%)": "*"}
      rows: |
        Subgroup                  | ADNI (%) | AIBL (%) | OASIS (%) | MIRIAD (%) | * (%) | Results
        sNC                       |          | 90.2     | 95.6      | 94.7       |       | independent/subgroups_by_dataset/{column}/sNC/accuracy
        uNC                       | 70.1     | 84.6     | 77.1      |            |       | independent/subgroups_by_dataset/{column}/uNC/accuracy
        sMCI                      | 68.5     | 60.0     | 51.6      |            |       | independent/subgroups_by_dataset/{column}/sMCI/accuracy
        pNC                       | 29.7     | 77.8     | 49.2      |            |       | independent/subgroups_by_dataset/{column}/pNC/accuracy
        pMCI                      | 71.7     | 70.4     | 70.9      |            |       | independent/subgroups_by_dataset/{column}/pMCI/accuracy
        eDAT                      | 89.1     | 93.5     | 89.3      |            |       | independent/subgroups_by_dataset/{column}/eDAT/accuracy
        sDAT                      |          | 91.2     | 88.1      | 96.8       |       | independent/subgroups_by_dataset/{column}/sDAT/accuracy
        Overall balanced accuracy | 72.3     | 86.8     | 80.7      | 95.7       |       | independent/by_dataset/{column}/balanced_accuracy
        Overall specificity       | 68.7     | 85.9     | 89.9      | 94.7       |       | independent/by_dataset/{column}/specificity
        Overall sensitivity       | 75.9     | 87.6     | 71.4      | 96.8       |       | independent/by_dataset/{column}/sensitivity
    - table: pooled
      label: From the paper's text
      caption: All independent test scans together. These values depend on the mix of subgroups and data sets.
      split: participant
      columns: {Accuracy (%): accuracy, Specificity (%): specificity, Sensitivity (%): sensitivity}
      rows: |
        Scans             | Accuracy (%) | Specificity (%) | Sensitivity (%) | Results
        Independent tests | 79.5         | 79.5            | 79.7            | independent/{column}
    - table: table4
      label: The paper's Table 4
      caption: Balanced accuracy on independent test scans, for dementia and for progressive mild cognitive impairment.
      needs: independent test scans of both sNC and sDAT, or of both sMCI and pMCI, in each data set
      split: participant
      columns: *datasets
      rows: |
        Task        | ADNI (%) | AIBL (%) | OASIS (%) | MIRIAD (%) | * (%) | Results
        sNC v sDAT  |          | 90.7     | 91.9      |            |       | independent/contrasts/sNC_vs_sDAT/by_dataset/{column}/balanced_accuracy
        sMCI v pMCI | 70.1     | 65.2     | 61.3      |            |       | independent/contrasts/sMCI_vs_pMCI/by_dataset/{column}/balanced_accuracy
    - table: consistency
      label: The paper's counts for MIRIAD
      caption: >-
        Participants with two or more independent test scans, by how many of those are classified correctly. MIRIAD's
        scans are close together in time; in other data sets the brain may change between them.
      needs: repeat scans from MIRIAD
      columns: {All correct: always_right, Some correct: sometimes_right, None correct: never_right}
      rows: |
        Data set | Class | All correct | Some correct | None correct | Results
        MIRIAD   | NC    | 21          | 1            | 1            | independent/repeat_scans/by_dataset/MIRIAD/consistency/NC/{column}
        MIRIAD   | DAT   | 44          | 1            | 1            | independent/repeat_scans/by_dataset/MIRIAD/consistency/DAT/{column}
        *        | *     |             |              |              | independent/repeat_scans/by_dataset/*/consistency/*/{column}

  Scores:
    - table: mean_scores
      label: From the paper's text
      caption: The mean probability of DAT.
      split: participant
      columns: [sNC, sDAT]
      rows: |
        Scans             | sNC  | sDAT | Results
        Cross-validation  | 0.19 | 0.83 | cross_validation/by_subgroup/{column}/mean_score
        Independent tests | 0.18 | 0.85 | independent/by_subgroup/{column}/mean_score
    - figure: scores_by_subgroup
      label: As the paper's Figure 2
      caption: The independent test scans.
      needs: independent test scans with a subgroup
      kind: violins
      of: independent
      by: subgroup
    - figure: scores_by_years_to_conversion
      label: As the paper's Figure 3
      caption: The independent test scans.
      needs: pMCI scans with years_to_conversion
      kind: violins
      of: progressive
      by: years_to_conversion
    - table: years_to_conversion
      label: As the paper's Figure 3
      caption: >-
        Accuracy on pMCI scans. The paper's text gives over 70% within three years of conversion, and less than chance
        at five years.
      columns: {Scans: n_scans, Accuracy (%): accuracy}
      rows: |
        Years to conversion | Scans | Accuracy (%) | Results
        *                   |       |              | progressive/by_years_to_conversion/*/{column}

  Saliency and class activation maps:
    - >-
      The paper finds saliency mostly in the hippocampus, and activation in the thalamus, hippocampus and ventricles.
      Grad-CAM fills a box here, because each cell is drawn at the centre of its receptive field and the unpadded network
      has none nearer the edges. The paper does not say where it puts the cells, so its maps may put them elsewhere.
    - {figure: saliency, label: As the paper's Figures 4 and 5, kind: maps, of: cross_validation}
    - {figure: grad_cam, label: As the paper's Figures 4 and 5, kind: maps, of: cross_validation}
