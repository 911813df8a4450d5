console.log("report", process.argv.slice(2).join(" "));
