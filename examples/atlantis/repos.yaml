# The server's repo config, which no pull request can edit. Put Node, tf and show-plan.sh on the server's PATH.
repos:
  - id: /.*/
    workflow: tf
    apply_requirements: [approved, undiverged]

# Atlantis' own plan and apply steps run plain terraform, so this workflow runs tf in their place.
# It does not pass on flags from a comment, because a commenter could then add --heal=auto.
# Add any -var-file to the plan command yourself. That includes env/WORKSPACE.tfvars.
workflows:
  tf:
    plan:
      steps:
        - env: &mode { name: TF_HEAL, value: reviewed }
        - env: &binary
            name: TF_HEAL_BINARY
            command: command -v "$ATLANTIS_TERRAFORM_DISTRIBUTION$ATLANTIS_TERRAFORM_VERSION" || echo "$ATLANTIS_TERRAFORM_DISTRIBUTION"
        - init
        # This step's output is on the job's page in Atlantis. It is in the comment only if the step fails.
        - run:
            command: tf workspace select -or-create "$WORKSPACE" && exec tf plan -input=false -no-color -out="$PLANFILE"
            output: hide
        - run: show-plan.sh "$PLANFILE"
    apply:
      steps:
        - env: *mode
        - env: *binary
        # Atlantis deletes this clone at the next commit, so any errored.tfstate is copied to the home directory.
        - run: |
            tf apply -input=false -no-color "$PLANFILE" && rm "$PLANFILE" && exit
            test ! -f errored.tfstate || { kept=$(mktemp "$HOME/errored.XXXXXX") && cp errored.tfstate "$kept" && echo "A copy of errored.tfstate is in $kept."; }
            exit 1
