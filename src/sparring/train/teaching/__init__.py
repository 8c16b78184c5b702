"""The teaching study: does a learner gain most from the environments whose hints lift it most?"""
