# MONAI Label needs pydicom 2 and MONAI Deploy needs pydicom 3, so each has an environment of its own, made by the
# commands in docs/how-to/label.md and deploy.md.
# Label imports torchvision, which must match its PyTorch, so it does not take TORCH.
LABEL_TORCH ?= torch torchvision

# An environment is named after what it is made from, so a change here builds a new one.
fingerprint = $(firstword $(shell { $(PYTHON) --version; echo "$(1)"; } | cksum))
LABEL_PACKAGES = monailabel==0.8.5 'pydicom<3'
DEPLOY_PACKAGES = monai-deploy-app-sdk==4.0.0 highdicom pypdf nvidia-cuda-runtime
LABEL_ENV := $(ENVS)/label-$(call fingerprint,$(LABEL_TORCH) $(LABEL_PACKAGES))
DEPLOY_ENV := $(ENVS)/deploy-$(call fingerprint,$(TORCH) $(DEPLOY_PACKAGES))
INSTALL = bin/pip install --quiet --no-compile

.PHONY: test-integrations label-env deploy-env

test-integrations: $(VENV)/.installed-dev
	$(MAKE) --jobs 2 label-env deploy-env
	ALZOO_LABEL_ENV=$(LABEL_ENV) ALZOO_DEPLOY_ENV=$(DEPLOY_ENV) $(VENV)/bin/pytest tests/integrations

# alzoo is installed each time, because the last to use the environment may have been another checkout.
label-env: $(LABEL_ENV)/.installed
	$(LABEL_ENV)/$(INSTALL) --editable .

deploy-env: $(DEPLOY_ENV)/.installed
	$(DEPLOY_ENV)/$(INSTALL) --editable .

$(LABEL_ENV)/.installed:
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/$(INSTALL) $(LABEL_TORCH) 'torch<2.16' wheel
	SAM2_BUILD_CUDA=0 $(@D)/$(INSTALL) --no-build-isolation $(LABEL_PACKAGES)
	touch $@

$(DEPLOY_ENV)/.installed:
	$(PYTHON) -m venv --clear $(@D)
	$(if $(TORCH),$(@D)/$(INSTALL) $(TORCH))
	$(@D)/$(INSTALL) $(DEPLOY_PACKAGES)
	touch $@
