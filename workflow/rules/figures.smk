# Each rule's named inputs are the arguments of the function that `params.draw` names.


rule plot_fig2:
    input:
        fits=fits(SINGLE_LAYER, config["nodes"]),
        stamp=PLOTS_STAMP,
    output:
        figure_files("fig2"),
    log:
        f"{RESULTS}/logs/fig2.log",
    conda:
        "../envs/lae.yaml"
    resources:
        mem_mb=700,
    params:
        draw="curves:fig2",
    script:
        "../scripts/plot.py"


use rule plot_fig2 as plot_fig1 with:
    input:
        model=rules.fit_example.output,
        train=rules.prepare_data.output.train,
        stamp=PLOTS_STAMP,
    output:
        figure_files("fig1"),
    log:
        f"{RESULTS}/logs/fig1.log",
    params:
        draw="structure:fig1",


use rule plot_fig2 as plot_fig3 with:
    input:
        weights=weight_timings(),
        stamp=PLOTS_STAMP,
    output:
        figure_files("fig3"),
    log:
        f"{RESULTS}/logs/fig3.log",
    params:
        draw="curves:fig3",


use rule plot_fig2 as plot_fig4 with:
    input:
        fits=fits(MULTILAYER, config["nodes"]),
        stamp=PLOTS_STAMP,
    output:
        figure_files("fig4"),
    log:
        f"{RESULTS}/logs/fig4.log",
    params:
        draw="curves:fig4",


use rule plot_fig2 as plot_fig5 with:
    input:
        fits=fits(MULTILAYER, config["nodes"]),
        stamp=PLOTS_STAMP,
    output:
        figure_files("fig5"),
    log:
        f"{RESULTS}/logs/fig5.log",
    params:
        draw="curves:fig5",


use rule plot_fig2 as plot_weights with:
    input:
        fits=fits(catalog.MODELS, config["comparison_nodes"][0]),
        stamp=PLOTS_STAMP,
    output:
        figure_files("weights"),
    log:
        f"{RESULTS}/logs/weights.log",
    params:
        draw="pictures:weights",


use rule plot_fig2 as plot_confusion with:
    input:
        fits=all_fits(),
        test=rules.prepare_data.output.test,
        stamp=PLOTS_STAMP,
    output:
        figure_files("confusion"),
    log:
        f"{RESULTS}/logs/confusion.log",
    params:
        draw="pictures:confusion",


use rule plot_fig2 as plot_error_vs_time with:
    input:
        fits=fits(catalog.MODELS, config["comparison_nodes"]),
        whole=fit_timings(),
        stamp=PLOTS_STAMP,
    output:
        figure_files("error_vs_time"),
    log:
        f"{RESULTS}/logs/error_vs_time.log",
    params:
        draw="curves:error_vs_time",


use rule plot_fig2 as plot_stl_filters with:
    input:
        self_taught=self_taught_runs(),
        stamp=PLOTS_STAMP,
    output:
        figure_files("stl_filters"),
    log:
        f"{RESULTS}/logs/stl_filters.log",
    params:
        draw="pictures:stl_filters",


use rule plot_fig2 as plot_stl_convergence with:
    input:
        self_taught=self_taught_runs(),
        stamp=PLOTS_STAMP,
    output:
        figure_files("stl_convergence"),
    log:
        f"{RESULTS}/logs/stl_convergence.log",
    params:
        draw="curves:stl_convergence",


use rule plot_fig2 as plot_stl_labels with:
    input:
        self_taught=self_taught_runs(),
        stamp=PLOTS_STAMP,
    output:
        figure_files("stl_labels"),
    log:
        f"{RESULTS}/logs/stl_labels.log",
    params:
        draw="curves:stl_labels",


use rule plot_fig2 as plot_stl_backprop with:
    input:
        self_taught=self_taught_runs(),
        stamp=PLOTS_STAMP,
    output:
        figure_files("stl_backprop"),
    log:
        f"{RESULTS}/logs/stl_backprop.log",
    params:
        draw="curves:stl_backprop",
