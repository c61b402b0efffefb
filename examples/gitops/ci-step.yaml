- name: Lint topology spread constraints
  run: topospread lint --fail-on warning -o github apps
