import logo from "./logo.svg";
import classes from "./shell.module.css";

export function Brand() {
  return (
    <span className={classes.brand}>
      <img src={logo} alt="" width={22} height={22} />
      Drover
    </span>
  );
}
