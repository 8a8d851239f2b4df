"""Run in Deploy's environment: many applications in one process, because starting one is slow.

Reads a JSON list of [kind, study, out, model]. `own` is our application. `stock` is Deploy's operators alone,
and leaves `probabilities.json` or `refusal.txt` in `out`.
"""

import json
import sys
from pathlib import Path

from monai.deploy.conditions import CountCondition
from monai.deploy.core import Application, Image, IOType, Operator
from monai.deploy.operators import DICOMDataLoaderOperator, DICOMSeriesSelectorOperator, DICOMSeriesToVolumeOperator
from monai.deploy.operators.monai_bundle_inference_operator import IOMapping, MonaiBundleInferenceOperator

from alzoo.errors import user_error
from alzoo.integrations import deploy


class Keep(Operator):
    def setup(self, spec):
        spec.input("pred")

    def compute(self, op_input, op_output, context):
        self.probabilities = op_input.receive("pred")["probabilities"].tolist()


class StockApplication(Application):
    def compose(self):
        context = Application.init_app_context(self.words)
        loader = DICOMDataLoaderOperator(self, CountCondition(self, 1), input_folder=context.input_path, name="load")
        selector = DICOMSeriesSelectorOperator(self, name="select")
        volume = DICOMSeriesToVolumeOperator(self, name="volume")
        network = MonaiBundleInferenceOperator(
            self,
            app_context=context,
            input_mapping=[IOMapping("image", Image, IOType.IN_MEMORY)],
            output_mapping=[IOMapping("pred", dict, IOType.IN_MEMORY)],
            name="network",
        )
        self.keep = Keep(self, name="keep")
        self.add_flow(loader, selector, {("dicom_study_list", "dicom_study_list")})
        self.add_flow(selector, volume, {("study_selected_series_list", "study_selected_series_list")})
        self.add_flow(volume, network, {("image", "image")})
        self.add_flow(network, self.keep, {("pred", "pred")})


def run_stock(words, out):
    application = StockApplication()
    application.words = words
    try:
        application.run()
    except RuntimeError as error:
        (out / "refusal.txt").write_text(str(user_error(error) or error))
    else:
        (out / "probabilities.json").write_text(json.dumps(application.keep.probabilities))


if __name__ == "__main__":
    for kind, study, out, model in json.load(sys.stdin):
        words = ["application", "-i", study, "-o", out, "-m", model]
        if kind == "stock":
            run_stock(words, Path(out))
        else:
            status = deploy.main(words)
            Path(f"{out}.status").write_text(str(status))
