#!/bin/bash
# A power model for one GPU of a shared cluster:  sbatch --partition=gpu calibrate.sbatch DIR
# It needs no privileges. Submit it again with the same DIR to go on where it stopped.
#SBATCH --job-name=wattbridge-calibrate
#SBATCH --gpus=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=15:00
# A minute before the limit, ask for the best model so far.
#SBATCH --signal=B:TERM@60

# With exec, the signal reaches wattbridge and not this shell.
exec wattbridge calibrate -o "${1:-calibration-$SLURM_JOB_ID}" --time 10m
