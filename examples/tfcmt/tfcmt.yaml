# tfcmt's own template calls an apply failed if the log has any error, even an error that tf healed.
# This template goes by the exit code alone.
terraform:
  apply:
    template: |
      ## {{if .ExitCode}}:x: Apply Failed{{else}}:white_check_mark: Apply Succeeded{{if .HasError}} after tf healed an error{{end}}{{end}}{{if .Vars.target}} ({{.Vars.target}}){{end}}

      {{if .Link}}[CI link]({{.Link}}){{end}}

      {{if .ExitCode}}<details open>{{else}}<details>{{end}}<summary>Log</summary>
      {{wrapCode .CombinedOutput}}
      </details>
