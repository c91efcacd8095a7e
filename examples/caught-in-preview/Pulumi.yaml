name: caught-in-preview
runtime: nodejs
description: Two mistakes that the policy pack finds before they are applied
